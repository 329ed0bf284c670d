"""Learning with kernels."""

from collections.abc import Sequence

import numpy as np

from intently.core.arrays import Floats, Mask
from intently.learning.linear import margins, svm

_ROUNDING = 1e-5


def kernel_margins(among: Floats, is_positive: Mask, toward: Floats) -> Floats:
    """An SVM's margins, from the kernel among its examples and that from new points toward them."""
    own, new = kernel_features(among, toward)
    return margins(svm(own, is_positive), new)


def kernel_features(among: Floats, toward: Floats) -> tuple[Floats, Floats]:
    """Coordinates for the examples and for the new points, in which the kernel is the inner product."""
    values, vectors = np.linalg.eigh(among.astype(float))
    embedding = vectors[:, values > _ROUNDING] / np.sqrt(values[values > _ROUNDING])
    return among @ embedding, toward @ embedding


def gaussian_process(among: Floats, targets: Floats, toward: Floats, noise: float) -> Floats:
    """The posterior mean at new points. It falls to 0 far from the examples."""
    predicted: Floats = toward @ np.linalg.solve(among + noise**2 * np.eye(len(among)), targets)
    return predicted


def alignments(kernels: Sequence[Floats], is_positive: Mask) -> Floats:
    """How well each kernel, once centred, agrees with the labels (Cortes, Mohri and Rostamizadeh, 2012)."""
    labels, found = np.where(is_positive, 1.0, -1.0), []
    for each in kernels:
        centred = each - each.mean(axis=0) - each.mean(axis=1, keepdims=True) + each.mean()
        size = np.linalg.norm(centred)
        found.append(labels @ centred @ labels / size if size > _ROUNDING * len(each) else 0)
    return np.maximum(found, 0.0)
