"""The named families of features that are computed from pixels."""

from collections.abc import Callable
from functools import cache

from PIL import Image

from intently.core.arrays import Floats
from intently.core.query import PALETTE
from intently.imaging.features.classic import classic_features
from intently.imaging.features.colour import palette_features
from intently.imaging.features.thumbnail import THUMBNAIL, thumbnail_features

# Stored features are found by name, so a family whose values change takes a new name.
FAMILIES: dict[str, Callable[[Image.Image], Floats]] = {
    PALETTE: palette_features,
    "classic": classic_features,
    THUMBNAIL: thumbnail_features,
}

# Those that most searches read come with the first decode. Others are filled in from previews when needed.
AT_INGEST = (PALETTE, THUMBNAIL)


@cache
def blank_features(family: str) -> Floats:
    """Those of a picture that shows nothing."""
    return FAMILIES[family](Image.new("RGB", (1, 1), "grey"))
