"""A method for Intently: the matches that are least like the others come first."""

import numpy as np

from intently.plugins import Method, Option, Pool, Query, Ranking, by_look


def rank(query: Query, pool: Pool, neighbours: int = 5) -> Ranking:
    matches = pool.vectors[pool.prior.matches & pool.has_picture]
    nearest = np.sort(pool.vectors @ matches.T, axis=1)[:, -neighbours - 1 :]  # with itself
    return by_look(pool, -nearest.sum(axis=1))


METHOD = Method(
    "outliers",
    "the matches that are least like the others",
    rank,
    options={"neighbours": Option("a whole number from 1 up", int, lambda count: count >= 1)},
)
