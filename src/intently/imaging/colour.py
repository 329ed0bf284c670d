"""Colour histograms."""

import numpy as np
from PIL import Image

from intently.core.arrays import Floats, Ints

COLOUR_BINS = (18, 4, 4)


def hsv_bins(hsv: Ints, bins: tuple[int, int, int]) -> Ints:
    """Number each pixel's bin. The first hue bin is centred on red, which lies at both ends of the scale."""
    hues, saturations, values = bins
    pixels = hsv.astype(np.int32)
    hue = (pixels[..., 0] * hues + 128) // 256 % hues
    return (hue * saturations + pixels[..., 1] * saturations // 256) * values + pixels[..., 2] * values // 256


def histogram(bin_numbers: Ints, size: int) -> Floats:
    return np.bincount(bin_numbers.ravel(), minlength=size) / bin_numbers.size


def colour_features(image: Image.Image) -> Floats:
    """The square root of an HSV histogram: a unit vector, whose cosines compare two palettes."""
    hsv = np.asarray(image.resize((64, 64), Image.Resampling.NEAREST).convert("HSV"))
    return np.sqrt(histogram(hsv_bins(hsv, COLOUR_BINS), int(np.prod(COLOUR_BINS))))
