"""How light and how colourful a picture's subject is, which models of meaning hardly see."""

import numpy as np

from intently.core.arrays import Floats
from intently.imaging.features.thumbnail import chroma_of, luma_of

_PLAIN, _BACKDROP = 6.0, 0.05  # levels within which a pixel is the backdrop's, and its weight then


def lightness(thumbnails: Floats) -> Floats:
    """A plain backdrop, as behind a product, is nearly left out."""
    luma = luma_of(thumbnails)[:, 0]
    backdrop = np.median(luma[:, [0, 0, -1, -1], [0, -1, 0, -1]], axis=1)[:, None, None]
    return _central(luma, np.where(np.abs(luma - backdrop) < _PLAIN, np.float32(_BACKDROP), np.float32(1)))


def colourfulness(thumbnails: Floats) -> Floats:
    chroma = np.linalg.norm(chroma_of(thumbnails) - 128, axis=1)
    return np.sqrt(_central(chroma, np.ones_like(chroma)))


def _central(values: Floats, weights: Floats) -> Floats:
    """Each square's weighted mean, in which the centre counts most."""
    steps = np.linspace(-1, 1, values.shape[-1], dtype=np.float32)
    weights = weights * np.exp(-(steps**2) - steps[:, None] ** 2)
    means: Floats = (weights * values).sum(axis=(1, 2)) / weights.sum(axis=(1, 2))
    return means
