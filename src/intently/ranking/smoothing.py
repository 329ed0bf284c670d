"""Steadying the model's verdict on a picture with its verdicts on that picture's look-alikes."""

import numpy as np

from intently.core.arrays import unit
from intently.core.pool import Pool, Ranking

_DEPTH = 300
_NEIGHBOURS = 10
_WEIGHT = 0.3


def smoothed(pool: Pool) -> Ranking:
    """Adjust the top of a pool that words chose. Evidence from text stays with its own picture."""
    top = np.flatnonzero(pool.has_picture)[:_DEPTH]
    if len(top) <= _NEIGHBOURS:
        return pool.prior
    vectors = unit(pool.vectors[top] - pool.vectors[pool.has_picture].mean(axis=0))
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -1)
    nearest = np.argpartition(cosines, -_NEIGHBOURS)[:, -_NEIGHBOURS:]
    weights = _WEIGHT * np.take_along_axis(cosines, nearest, axis=1).clip(0) ** 2
    own = pool.collection.log_odds(pool.candidates[top])
    scores = pool.prior.scores.copy()
    scores[top] += (weights * (own[nearest] - own[:, None])).sum(axis=1) / (1 + weights.sum(axis=1))
    return Ranking(scores, scores >= 0)
