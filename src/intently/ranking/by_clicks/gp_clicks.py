"""M25: spread clicks to similar pictures by Gaussian-process regression (Jain and Varma, 2011)."""

import numpy as np

from intently.core.arrays import Floats
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.learning.graphs import kernel
from intently.learning.kernels import gaussian_process
from intently.learning.subspace import principal_axes
from intently.ranking.by_clicks.click_pool import WORDS, ClickPool
from intently.ranking.method import Method, Need
from intently.ranking.parts.likeness import min_max

_AXES, _WIDTH, _NOISE = 20, 0.5, 0.3
_VISUAL, _TEXT, _PRIOR = 0.4, 0.3, 0.3


def rank(query: Query, pool: Pool) -> Ranking:
    clicks = ClickPool(query, pool)
    if not len(clicks.clicked):
        return clicks.unchanged("no clicked picture has been read yet")
    visual, text = (min_max(_predicted(clicks, family)) for family in (VECTOR, WORDS))
    notes = [] if text.any() else ["the texts do not differ, so clicks spread by look alone"]
    return clicks.ranking(_VISUAL * visual + _TEXT * text + _PRIOR * clicks.prior, *notes)


def _predicted(clicks: ClickPool, family: str) -> Floats:
    features = clicks.features(family)
    centred = features - features[clicks.results].mean(axis=0)
    axes, variances = principal_axes(centred[clicks.results], _AXES)
    points = centred @ (axes * (variances > 1e-9))
    toward = kernel(points[clicks.results], _WIDTH)(points, points[clicks.clicked])
    targets = np.log1p(clicks.counts.corrected[clicks.clicked])
    return gaussian_process(toward[clicks.clicked], targets, toward, _NOISE)


METHOD = Method("gp-clicks", "clicks, spread to similar pictures and texts", rank, (Need.CLICKS,))
