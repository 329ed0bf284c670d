"""Photos to try Intently on: those of scikit-image that are in the public domain or under CC0.

python scripts/samples.py FOLDER    copies them there
"""

import shutil
import sys
from importlib.resources import files
from pathlib import Path

NAMES = (
    *("astronaut.png", "brick.png", "camera.png", "cell.png", "chelsea.png", "clock_motion.png"),
    *("coffee.png", "coins.png", "grass.png", "gravel.png", "horse.png", "hubble_deep_field.jpg"),
    *("ihc.png", "retina.jpg", "rocket.jpg", "text.png"),
)


def sample_photos() -> list[Path]:
    return [Path(str(files("skimage") / "data" / name)) for name in NAMES]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for photo in sample_photos():
        if not (folder / photo.name).exists():
            shutil.copy2(photo, folder)
