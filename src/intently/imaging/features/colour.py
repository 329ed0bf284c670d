"""Colour histograms."""

import numpy as np
from PIL import Image

from intently.core.arrays import Floats, Ints, unit

PALETTE_BINS = (40, 4, 2)

_SIDE = 64
_STEPS = np.linspace(-1, 1, _SIDE)
_CENTRALITY = np.exp(-2 * (_STEPS**2 + _STEPS[:, None] ** 2))


def hsv_bins(hsv: Ints, bins: tuple[int, int, int]) -> Ints:
    """Number each pixel's bin. The first hue bin is centred on red, which lies at both ends of the scale."""
    hues, saturations, values = bins
    pixels = hsv.astype(np.int32)
    hue = (pixels[..., 0] * hues + 128) // 256 % hues
    return (hue * saturations + pixels[..., 1] * saturations // 256) * values + pixels[..., 2] * values // 256


def histogram(bin_numbers: Ints, size: int) -> Floats:
    return np.bincount(bin_numbers.ravel(), minlength=size) / bin_numbers.size


def palette_features(image: Image.Image) -> Floats:
    """The square root of an HSV histogram, as a unit vector.

    Vivid pixels near the centre count most, since they are the likeliest to belong to the subject.
    """
    hsv = np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.NEAREST).convert("HSV"))
    weights = _CENTRALITY * (hsv[..., 1] / 255 + 0.1) ** 1.5
    bins = hsv_bins(hsv, PALETTE_BINS).ravel()
    return unit(np.sqrt(np.bincount(bins, weights.ravel(), int(np.prod(PALETTE_BINS)))))
