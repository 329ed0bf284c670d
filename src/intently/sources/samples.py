"""Photos to try Intently on: those of scikit-image that are in the public domain or under CC0."""

from importlib.util import find_spec
from pathlib import Path

from intently.core.errors import SourceError

_NAMES = (
    *("astronaut.png", "brick.png", "camera.png", "cell.png", "chelsea.png", "clock_motion.png"),
    *("coffee.png", "coins.png", "grass.png", "gravel.png", "horse.png", "hubble_deep_field.jpg"),
    *("ihc.png", "retina.jpg", "rocket.jpg", "text.png"),
)


def sample_photos() -> list[Path]:
    package = find_spec("skimage")
    if package is None or package.origin is None:
        raise SourceError("the sample photos come with scikit-image: pip install scikit-image")
    return [Path(package.origin).with_name("data") / name for name in _NAMES]
