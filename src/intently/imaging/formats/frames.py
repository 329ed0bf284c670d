"""The frame that stands for an animation."""

from contextlib import suppress

import numpy as np
from PIL import Image

from intently.imaging.formats.srgb import opaque_srgb

_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")  # in other formats, frames are pages, layers or depth maps
_MOST_FRAMES, _MOST_PIXELS = 100, 50_000_000  # a frame is reached only through all before it
_SAMPLES = 12
_AMPLE_DETAIL = 8.0


def representative(image: Image.Image) -> Image.Image:
    """The first frame, unless a later one shows over twice as much."""
    if image.format not in _ANIMATED or not getattr(image, "is_animated", False):
        return image
    best = image.copy()
    if (first := _detail(best)) >= _AMPLE_DETAIL:
        return best
    bar = 2 * first
    with suppress(EOFError, OSError, ValueError):  # a damaged frame is no reason to lose those before it
        count = min(getattr(image, "n_frames", 1), _MOST_FRAMES, _MOST_PIXELS // (image.width * image.height))
        for number in range(1, count, 1 + count // _SAMPLES):
            image.seek(number)
            if (detail := _detail(image)) > bar:
                best, bar = image.copy(), detail
    return best


def _detail(frame: Image.Image) -> float:
    small = opaque_srgb(frame.convert("RGBA").resize((64, 64), Image.Resampling.BOX), {})
    pixels = np.asarray(small, np.float32)
    return float(sum(np.abs(np.diff(pixels, axis=axis)).mean() for axis in (0, 1)))
