"""M33: several pictures or groups are chosen at once, and each keeps its own look-alikes."""

import numpy as np

from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.ranking.method import Method, Need
from intently.ranking.parts.features import FEATURES, points_for, points_of
from intently.ranking.parts.likeness import by_look


def rank(query: Query, pool: Pool, features: str = VECTOR) -> Ranking:
    cosines = (points_of(pool, features) @ points_for(query.like + query.ticked, pool, features).T).max(
        axis=1
    )
    return by_look(pool, -np.sqrt((2 - 2 * cosines).clip(0)))


METHOD = Method(
    "multi-select", "Euclidean distance to the nearest selection", rank, (Need.SELECTION,), options=FEATURES
)
