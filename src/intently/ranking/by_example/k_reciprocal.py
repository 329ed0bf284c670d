"""M19: pictures are close if they share mutual neighbours (Zhong, Zheng, Cao and Li, 2017)."""

import numpy as np

from intently.core.arrays import Floats, Ints, few_highest
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.learning.graphs import squared_distances
from intently.ranking.method import Method, Need
from intently.ranking.parts.features import FEATURES, by_points, points_for

_NEIGHBOURS, _AVERAGED, _SHARED, _JACCARD_WEIGHT = 20, 6, 2 / 3, 0.7
_SAME = 1e-5


def rank(query: Query, pool: Pool, features: str = VECTOR) -> Ranking:
    clicked = points_for(query.like, pool, features)
    return by_points(pool, features, lambda points: -distances(clicked, points).min(axis=0))


def distances(clicked: Floats, points: Floats) -> Floats:
    """A row for each clicked picture. One that the points lack joins their graph."""
    every = np.vstack([points, clicked[squared_distances(clicked, points).min(axis=1) > _SAME]])
    own = squared_distances(clicked, every).argmin(axis=1)
    plain = squared_distances(every, every)
    plain /= np.maximum(plain.max(axis=1, keepdims=True), _SAME)
    nearest, _ = few_highest(np.eye(len(every), dtype=plain.dtype) - plain, _NEIGHBOURS + 1)  # itself first
    weights = np.exp(-plain) * (_extended(nearest) > 0)
    weights /= weights.sum(axis=1, keepdims=True)
    codes = weights[nearest[:, :_AVERAGED]].mean(axis=1)
    shared = np.array([np.minimum(codes, codes[each]).sum(axis=1) for each in own])
    jaccard = 1 - shared / (2 - shared)  # each code sums to 1
    found: Floats = _JACCARD_WEIGHT * jaccard + (1 - _JACCARD_WEIGHT) * plain[own]
    return found[:, : len(points)]


def _extended(nearest: Ints) -> Floats:
    """Each point's mutual neighbours, and the closer ones of each of those that mostly agrees."""
    wide, close = _mutual(nearest), _mutual(nearest[:, : _NEIGHBOURS // 2 + 1])
    agreeing = wide * (wide @ close.T > _SHARED * close.sum(axis=1, dtype=float))
    extended: Floats = wide + agreeing @ close
    return extended


def _mutual(nearest: Ints) -> Floats:
    chosen = np.zeros((len(nearest), len(nearest)), np.float32)
    np.put_along_axis(chosen, nearest, 1, axis=1)
    return chosen * chosen.T


METHOD = Method(
    "k-reciprocal", "the mutual neighbours shared with the example", rank, (Need.EXAMPLE,), options=FEATURES
)
