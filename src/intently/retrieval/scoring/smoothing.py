"""Steadying the model's verdict on a picture with its verdicts on that picture's look-alikes."""

from collections.abc import Callable

from intently.core.arrays import Floats, Ints, highest, neighbours, unit
from intently.core.limits import POOL_SIZE

_DEPTH = 300
_NEIGHBOURS = 10
_WEIGHT = 0.3

VectorsAt = Callable[[Ints], Floats]


def smoothed(log_odds: Floats, vectors_at: VectorsAt) -> Floats:
    """Move the highest log-odds toward those of their neighbours."""
    if len(log_odds) <= _NEIGHBOURS:
        return log_odds
    best = highest(log_odds, POOL_SIZE)
    vectors, top = vectors_at(best), highest(log_odds[best], _DEPTH)
    nearest, cosines = neighbours(unit(vectors[top] - vectors.mean(axis=0)), _NEIGHBOURS)
    weights, own, steadied = _WEIGHT * cosines.clip(0) ** 2, log_odds[best[top]], log_odds.copy()
    steadied[best[top]] += (weights * (own[nearest] - own[:, None])).sum(axis=1) / (1 + weights.sum(axis=1))
    return steadied
