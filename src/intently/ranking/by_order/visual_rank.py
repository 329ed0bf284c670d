"""M16: PageRank on the graph of look-alikes, with restarts at the top (Jing and Baluja, 2008)."""

import numpy as np

from intently.core.arrays import Floats
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.learning.graphs import affinities
from intently.ranking.method import Method
from intently.ranking.parts.features import FEATURES, unaided
from intently.ranking.parts.likeness import ends

_RESTARTS, _ONWARD, _TOLERANCE = 30, 0.85, 1e-8


def rank(query: Query, pool: Pool, features: str = VECTOR) -> Ranking:
    return unaided(query, pool, features, lambda points: visits(affinities(points)))


def visits(edges: Floats) -> Floats:
    """The share of its time that a walk spends at each point."""
    top, _ = ends(len(edges), _RESTARTS, 0)
    restart = np.bincount(top, minlength=len(edges)) / len(top)
    degrees = edges.sum(axis=0, dtype=float)
    steps = np.where(degrees > 0, edges / np.maximum(degrees, 1e-300), restart[:, None])
    shares, change = restart, np.inf
    while change > _TOLERANCE:
        before, shares = shares, _ONWARD * (steps @ shares) + (1 - _ONWARD) * restart
        change = np.abs(shares - before).sum()
    return shares


METHOD = Method("visual-rank", "PageRank on the graph of look-alikes", rank, options=FEATURES)
