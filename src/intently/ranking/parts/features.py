"""The option that runs a method on the model's vectors, or on hand-made features as its paper did."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from intently.core.arrays import Floats, unit
from intently.core.example import Example
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.ranking.method import Option
from intently.ranking.parts.likeness import by_look, stacked

FAMILY = "classic"
FEATURES = {"features": Option.among(VECTOR, FAMILY)}


def points_of(pool: Pool, features: str) -> Floats:
    """A unit vector for each candidate, or zeros for one that is still unread."""
    if features == VECTOR:
        return pool.vectors
    return _classic(pool, pool.features(FAMILY)) * pool.has_picture[:, None]


def points_for(examples: Sequence[Example], pool: Pool, features: str) -> Floats:
    return points_from(stacked(examples, features), pool, features)


def points_from(rows: Floats, pool: Pool, features: str) -> Floats:
    return rows if features == VECTOR else _classic(pool, rows)


def by_points(pool: Pool, features: str, score: Callable[[Floats], Floats]) -> Ranking:
    """Rank by what `score` makes of the pictures' points, which come best first. Some of them differ."""
    points, scores = points_of(pool, features)[pool.has_picture], np.zeros(len(pool))
    if np.ptp(points, axis=0).max() < 1e-6:
        return pool.prior
    scores[pool.has_picture] = score(points)
    return by_look(pool, scores)


def unaided(query: Query, pool: Pool, features: str, score: Callable[[Floats], Floats]) -> Ranking:
    """The same, for a method that goes by the pool's order alone."""
    is_ignored = query.unlike or (query.like and query.words)
    notes = ("this method goes by the first order alone, and not by examples",) if is_ignored else ()
    return replace(by_points(pool, features, score), notes=notes)


def scales(pool: Pool) -> Floats:
    """A dimension that does not vary tells nothing, and each part counts the same however long it is."""
    from intently.imaging.features.classic import CLASSIC_PARTS

    lengths, spread = list(CLASSIC_PARTS.values()), pool.collection.spread(FAMILY)
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 1e-4), 0) / np.sqrt(np.repeat(lengths, lengths))
    return np.asarray(scale, np.float32)


def _classic(pool: Pool, rows: Floats) -> Floats:
    return unit((rows - pool.once(_centre)) * scales(pool))


def _centre(pool: Pool) -> Floats:
    """The collection's, so that all pools agree."""
    sample = pool.collection.sample()
    rows = pool.collection.features(FAMILY, sample)
    centre: Floats = rows.sum(axis=0) / max(int(pool.collection.has_picture(sample).sum()), 1)
    return centre
