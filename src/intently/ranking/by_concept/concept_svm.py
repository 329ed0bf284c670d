"""M35: an SVM for a concept, from answers about the pictures between clusters (Gao et al., ImageSaker)."""

from collections import Counter
from dataclasses import replace

import numpy as np

from intently.core.arrays import Ints
from intently.core.errors import QueryError
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.learning.clusters import k_means, membership
from intently.learning.graphs import kernel, squared_distances
from intently.learning.kernels import kernel_features
from intently.learning.linear import calibrated_svm, margins, svm
from intently.ranking.asker import Asker, answers_of, latest
from intently.ranking.by_example.classic import stage
from intently.ranking.method import Method, Need
from intently.ranking.parts.features import FAMILY, FEATURES, points_from, points_of
from intently.ranking.parts.likeness import by_look

_CLUSTERS, _REQUEST = 20, 40
_FEWEST_OF_EACH = 5
_ROUNDING = 1e-6
_GUESSING = (
    "these features do not predict held-out answers, so the results are a guess; teach it more, or use auto"
)


def rank(query: Query, pool: Pool, features: str = FAMILY) -> Ranking:
    assert query.concept
    answered, is_yes = answers_of(query, pool, features)
    if min(yes := int(is_yes.sum()), no := len(is_yes) - yes) < _FEWEST_OF_EACH:
        raise QueryError(
            f"the method concept-svm needs {_FEWEST_OF_EACH} answers of each kind, and "
            f"{query.concept.name!r} has {yes} yes and {no} no; teach it more, or use auto"
        )
    kept, points = latest(is_yes), points_of(pool, features)
    answered, is_yes = points_from(answered[kept], pool, features), is_yes[kept]
    likeness = kernel(answered)  # not the pool's, so that a picture's chance does not depend on the words
    own, new = kernel_features(likeness(answered, answered), likeness(points, answered))
    is_telling = (weights := calibrated_svm(own, is_yes)).any()  # or every chance would be a half, and match
    odds = margins(weights if is_telling else svm(own, is_yes), new)
    ranking = by_look(pool, odds, None if query.words else np.where(pool.has_picture, odds, -np.inf))
    return ranking if is_telling else replace(ranking, notes=(_GUESSING,))


def ask(query: Query, pool: Pool, choices: Ints, count: int, features: str = FAMILY) -> Ints:
    order = pool.once(_boundary_first, features)
    return order[np.isin(order, choices)][:count]


def _boundary_first(pool: Pool, features: str) -> Ints:
    """The pictures that lie most evenly between two centres, 40 at a time. Pairs of clusters take turns."""
    read = np.flatnonzero(pool.has_picture)
    read = read[np.argsort(pool.candidates[read])]  # so that the clusters do not change with the order
    points = points_of(pool, features)[read]
    centres = membership(k_means(points, min(_CLUSTERS, len(points) // _FEWEST_OF_EACH))) @ points
    if len(centres) < 2:
        return read
    distances = np.sqrt(squared_distances(points, centres))
    pairs = distances.argsort(axis=1)[:, :2]
    first, second = np.take_along_axis(distances, pairs, axis=1).T
    order = np.argsort((second - first) / (second + first + _ROUNDING), kind="stable")
    requests, sides = np.arange(len(order)) // _REQUEST, np.sort(pairs[order], axis=1).tolist()
    taken, turns = Counter[tuple[int, ...]](), []
    for request, side in zip(requests.tolist(), sides, strict=True):
        turns.append(taken[request, *side])
        taken[request, *side] += 1
    return read[order[np.lexsort((np.array(turns), requests))]]


METHOD = Method("concept-svm", "a concept's probabilistic SVM", rank, (Need.CONCEPT,), stage, FEATURES)
ASKER = Asker("concept-svm", "pictures on the boundaries between clusters", ask, options=FEATURES)
