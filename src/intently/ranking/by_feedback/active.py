"""M17: ask by the pool's structure, and re-rank in a space that the answers shape (Tian et al., 2010)."""

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.concepts import SAME_VECTOR
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.learning.bayesian import plain, rescored
from intently.learning.graphs import affinities, kernel, laplacian
from intently.learning.subspace import principal_axes
from intently.ranking.asker import Asker, answers_of, latest
from intently.ranking.method import Method, Need
from intently.ranking.parts.likeness import by_look, min_max

_COMPONENTS, _KEPT = 50, 20
_TINY = 1e-9


def rank(query: Query, pool: Pool) -> Ranking:
    return by_look(pool, _scores(query, pool))


def ask(query: Query, pool: Pool, choices: Ints, count: int) -> Ints:
    read = np.flatnonzero(pool.has_picture)
    at, points = read.searchsorted(choices), pool.vectors[read]
    chances = min_max(_scores(query, pool)[read])[at]
    return choices[most_telling(chances, pool.once(_edges)[np.ix_(at, at)], points[at], count)]


def most_telling(chances: Floats, edges: Floats, points: Floats, count: int) -> Ints:
    """Uncertain pictures with many unlabelled neighbours. Each pick lowers the worth of its look-alikes."""
    entropy = -sum(each * np.log(each + _TINY) for each in (chances, 1 - chances))
    worth, likeness = min_max(np.asarray(entropy)) + min_max(edges.sum(axis=1)), kernel(points)
    chosen: list[int] = []
    for _ in range(count):
        worth[chosen] = -1
        chosen.append(best := int(worth.argmax()))
        worth = worth * (1 - likeness(points, points[[best]])[:, 0])
    return np.array(chosen)


def projection(points: Floats, edges: Floats, answered: Floats, is_yes: Mask) -> Floats:
    """The directions that keep neighbours and yeses together, and part yeses from noes."""
    axes, variances = principal_axes(points - points.mean(axis=0), _COMPONENTS)
    axes = axes[:, variances >= 1e-6 * variances.max()]

    def scatter(rows: Floats, graph: Floats) -> Floats:
        along = rows @ axes
        spread: Floats = along.T @ laplacian(graph / max(graph.sum(), _TINY)) @ along
        return spread

    alike, unlike = 1.0 * np.outer(is_yes, is_yes), 1.0 * np.not_equal.outer(is_yes, is_yes)
    np.fill_diagonal(alike, 0)
    cost = scatter(answered, alike) - scatter(answered, unlike) + scatter(points, edges)
    lowest: Floats = axes @ np.linalg.eigh(cost)[1][:, :_KEPT].astype(np.float32)
    return lowest


def _scores(query: Query, pool: Pool) -> Floats:
    """M15's, with the yeses pinned first and the noes last, whether or not the pool has them."""
    points, scores = pool.vectors[pool.has_picture], np.zeros(len(pool))
    if np.ptp(points, axis=0).max() < 1e-6:
        return scores
    answered, is_yes = answers_of(query, pool)
    said = np.sign((points @ answered.T >= SAME_VECTOR) @ np.where(is_yes, 1, -1))
    answered, is_yes = answered[kept := latest(is_yes)], is_yes[kept]
    ordered = np.vstack([answered[is_yes], points[said == 0], answered[~is_yes]])
    if len(answered):
        ordered = ordered @ projection(points, pool.once(_edges), answered, is_yes)
    solved = rescored(plain(ordered))
    found = np.where(said > 0, solved.max() + 1, solved.min() - 1)
    found[said == 0] = solved[is_yes.sum() :][: (said == 0).sum()]
    scores[pool.has_picture] = found
    return scores


def _edges(pool: Pool) -> Floats:
    return affinities(pool.vectors[pool.has_picture])


METHOD = Method("active", "likes and dislikes, in a space that they shape", rank, (Need.WORDS_OR_EXAMPLE,))
ASKER = Asker("active", "uncertain pictures with many neighbours", ask)
