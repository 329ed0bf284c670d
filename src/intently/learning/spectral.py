"""Spectral clustering (Ng, Jordan and Weiss, 2001)."""

from collections.abc import Iterable

import numpy as np

from intently.core.arrays import Floats, Ints, unit
from intently.learning.clusters import k_means

_STARTS = 3
_ROUNDING = 1e-6


def spectral_clusters(affinities: Floats, counts: Iterable[int]) -> list[Ints]:
    """For each count, labels from that many leading eigenvectors. Equal points stay together."""
    scale = np.maximum(affinities.sum(axis=1, dtype=float), 1e-12) ** -0.5
    values, vectors = np.linalg.eigh(affinities * scale * scale[:, None])
    leading = vectors[:, values > _ROUNDING][:, ::-1]
    return [k_means(unit(leading[:, :count]), min(count, leading.shape[1]), _STARTS) for count in counts]
