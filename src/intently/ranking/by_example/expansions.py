"""The words that go with a keyword's looks (M6, step 1)."""

import numpy as np

from intently.core.arrays import neighbours
from intently.core.pool import Pool
from intently.core.query import VECTOR
from intently.ranking.parts.features import points_of

MOST_EXPANSIONS = 30

_NEIGHBOURS, _WORDS_EACH = 16, 3


def expansions(pool: Pool, keyword: str, features: str = VECTOR) -> dict[str, float]:
    """Words with their votes, best first. Each match votes for the commonest words of its neighbours."""
    voters = np.flatnonzero(pool.prior.matches & pool.has_picture)
    holds = pool.words.holds[voters]
    columns = np.flatnonzero(pool.words.telling(pool.collection.stems(keyword)) & ~holds.all(axis=0))
    nearest, _ = neighbours(points_of(pool, features)[voters], _NEIGHBOURS)
    is_neighbour = np.zeros((len(voters), len(voters)), np.float32)
    np.put_along_axis(is_neighbour, nearest, 1, axis=1)
    counts = is_neighbour @ holds[:, columns]
    commonest = np.argsort(-counts, axis=1, kind="stable")[:, :_WORDS_EACH]
    points = (_WORDS_EACH - np.arange(commonest.shape[1])) * (
        np.take_along_axis(counts, commonest, axis=1) > 0
    )
    votes = np.bincount(commonest.ravel(), points.ravel(), len(columns))
    best = np.argsort(-votes, kind="stable")[:MOST_EXPANSIONS]
    return {pool.words.spellings[columns[each]]: float(votes[each]) for each in best if votes[each]}
