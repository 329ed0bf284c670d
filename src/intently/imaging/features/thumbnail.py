"""A picture squashed to a tiny square: enough to tell a copy from a look-alike."""

import numpy as np
from PIL import Image

from intently.core.arrays import Floats

THUMBNAIL = "thumbnail"

# Just under 2 KB as float16, so that two fit on a page of the catalogue.
_LUMA_SIDE, _CHROMA_SIDE = 28, 10
THUMBNAIL_LENGTH = _LUMA_SIDE**2 + 2 * _CHROMA_SIDE**2
_HALFWAY = (224, 224)  # what the default model sees, so that a preview gives the same values


def thumbnail_features(image: Image.Image) -> Floats:
    """Y, Cb and Cr, from 0 to 255. They are not rounded, since a nearly blank page has little else."""
    planes = image.resize(_HALFWAY, Image.Resampling.BILINEAR).convert("YCbCr").split()
    sides = (_LUMA_SIDE, _CHROMA_SIDE, _CHROMA_SIDE)
    return np.concatenate(
        [
            np.asarray(plane.convert("F").resize((side, side), Image.Resampling.LANCZOS)).ravel()
            for plane, side in zip(planes, sides, strict=True)
        ]
    )


def luma_of(thumbnails: Floats) -> Floats:
    return thumbnails[:, : _LUMA_SIDE**2].reshape(-1, 1, _LUMA_SIDE, _LUMA_SIDE)


def chroma_of(thumbnails: Floats) -> Floats:
    return thumbnails[:, _LUMA_SIDE**2 :].reshape(-1, 2, _CHROMA_SIDE, _CHROMA_SIDE)
