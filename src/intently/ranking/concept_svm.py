"""M35: an SVM for a concept, from answers about the pictures between clusters (Gao et al., ImageSaker)."""

from collections import Counter

import numpy as np

from intently.core.arrays import Floats, Ints
from intently.core.errors import QueryError
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query, Stage
from intently.learning.clusters import k_means, membership
from intently.learning.graphs import kernel, squared_distances
from intently.learning.kernels import kernel_features
from intently.learning.linear import margins, svm, svm_chances
from intently.ranking import classic
from intently.ranking.asker import Asker, answers_of, latest
from intently.ranking.likeness import by_look
from intently.ranking.method import Method, Need, Option

_CLUSTERS, _REQUEST = 20, 40
_FEWEST_OF_EACH = 5
_FAMILIES = {"classic": classic.FAMILY, "embedding": VECTOR}
_OPTIONS = {"features": Option(" or ".join(_FAMILIES), str, _FAMILIES.__contains__)}
_ROUNDING = 1e-6


def rank(query: Query, pool: Pool, features: str = "classic") -> Ranking:
    assert query.concept
    answered, is_yes = answers_of(query, pool, _FAMILIES[features])
    if min(yes := int(is_yes.sum()), no := len(is_yes) - yes) < _FEWEST_OF_EACH:
        raise QueryError(
            f"the method concept-svm needs {_FEWEST_OF_EACH} answers of each kind, and "
            f"{query.concept.name!r} has {yes} yes and {no} no; teach it more, or use auto"
        )
    kept, points = latest(is_yes), _points(pool, features)
    answered, is_yes = answered[kept] * _scales(pool, features), is_yes[kept]
    likeness = kernel(answered)  # not the pool's, so that a picture's chance does not depend on the words
    own, new = kernel_features(likeness(answered, answered), likeness(points, answered))
    chances = svm_chances(own, is_yes, new).clip(_ROUNDING, 1 - _ROUNDING)
    scores = chances + _ROUNDING * margins(svm(own, is_yes), new)  # for when the sigmoid is flat
    odds = np.where(pool.has_picture, np.log(chances / (1 - chances)), -np.inf)
    return by_look(pool, scores, None if query.words else odds)


def ask(query: Query, pool: Pool, choices: Ints, count: int, features: str = "classic") -> Ints:
    order = pool.once(_boundary_first, features)
    return order[np.isin(order, choices)][:count]


def _boundary_first(pool: Pool, features: str) -> Ints:
    """The pictures that lie most evenly between two centres, 40 at a time. Pairs of clusters take turns."""
    read = np.flatnonzero(pool.has_picture)
    read = read[np.argsort(pool.candidates[read])]  # so that the clusters do not change with the order
    points = _points(pool, features)[read]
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


def _points(pool: Pool, features: str) -> Floats:
    return pool.features(_FAMILIES[features]) * _scales(pool, features)


def _scales(pool: Pool, features: str) -> Floats:
    return classic.scales(pool) if features == "classic" else np.ones(1, np.float32)


def stage(query: Query) -> Stage:
    return Stage.HYBRID if query.words else Stage.EVERYTHING


METHOD = Method("concept-svm", "a concept's probabilistic SVM", rank, (Need.CONCEPT,), stage, _OPTIONS)
ASKER = Asker("concept-svm", "pictures on the boundaries between clusters", ask, options=_OPTIONS)
