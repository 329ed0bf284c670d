"""M14: each of the top pictures is a prototype, which is trusted by its rank (Yang and Hanjalic, 2012)."""

import numpy as np

from intently.core.arrays import Floats
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.learning.linear import margins, svm
from intently.ranking.method import TRAINED, Method, Option
from intently.ranking.parts.features import FEATURES, unaided
from intently.ranking.parts.likeness import ends, falling, z_scores

NAME = "prototype"

_PROTOTYPES, _BOTTOM = 50, 100
UNTRAINED = np.append(1 / np.log2(np.arange(_PROTOTYPES) + 2), 1)  # the last is the first order's


def rank(query: Query, pool: Pool, variant: str = "mean", features: str = VECTOR) -> Ranking:
    trained = query.trained.get(NAME) if query.trained else None
    weights = trained[variant] if trained else UNTRAINED
    return unaided(query, pool, features, lambda points: meta_scores(points, variant) @ weights)


def meta_scores(points: Floats, variant: str) -> Floats:
    """Z-scores in a column for each prototype and one for the first order. A short list leaves some at 0."""
    found, scores = VARIANTS[variant](points), np.zeros((len(points), len(UNTRAINED)))
    scores[:, : found.shape[1]], scores[:, -1] = found, falling(len(points))
    return z_scores(scores)


def _single(points: Floats) -> Floats:
    """Likeness to the j-th picture. Its likeness to itself says nothing, so it gets the others' mean."""
    cosines = points @ points[:_PROTOTYPES].T
    np.fill_diagonal(cosines, (cosines.sum(axis=0) - cosines.diagonal()) / (len(points) - 1))
    return cosines


def _mean(points: Floats) -> Floats:
    """Likeness to the mean of the top j."""
    cosines = _single(points)
    means: Floats = cosines.cumsum(axis=1) / np.arange(1, cosines.shape[1] + 1)
    return means


def _svm(points: Floats) -> Floats:
    """The margin of an SVM of the top j against the bottom."""
    top, bottom = ends(len(points), _PROTOTYPES, _BOTTOM)
    # The weights lie in the span of the examples, which has far fewer dimensions.
    along = points @ np.linalg.qr(points[np.concatenate([bottom, top])].T).Q
    taught = (np.concatenate([bottom, top[: last + 1]]) for last in top)
    return margins(np.column_stack([svm(along[rows], rows < len(top)) for rows in taught]), along)


VARIANTS = {"single": _single, "mean": _mean, "svm": _svm}
METHOD = Method(
    NAME,
    "likeness to the top pictures, each trusted by its rank",
    rank,
    options={"variant": Option.among(*VARIANTS)} | FEATURES | TRAINED,
)
