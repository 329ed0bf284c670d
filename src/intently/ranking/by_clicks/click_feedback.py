"""M27: learn from clicks which features matter to a query (Zhang, Yang and Mei, 2014)."""

import numpy as np

from intently.core.arrays import Floats
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.learning.graphs import kernel
from intently.learning.kernels import alignments, kernel_margins
from intently.ranking.by_clicks.click_pool import FAMILIES, ClickPool
from intently.ranking.method import Method, Need

_FEWEST_CLICKED, _NEGATIVES = 3, 100


def rank(query: Query, pool: Pool) -> Ranking:
    clicks = ClickPool(query, pool)
    if len(clicks.clicked) < _FEWEST_CLICKED or not len(clicks.unclicked):
        return clicks.unchanged("this takes three clicked pictures and an unclicked one")
    fusion = Fusion(clicks)
    if not fusion.weights.any():
        return clicks.unchanged("no feature tells the clicked pictures from the others")
    return clicks.ranking(fusion.margins())


class Fusion:
    """A kernel for each of the `FAMILIES`, weighted by how well it parts the clicked from the low-ranked.

    In time every picture near the top gets a stray click, so it takes the mean count to be a positive.
    """

    def __init__(self, clicks: ClickPool) -> None:
        counts = clicks.counts.corrected[clicks.clicked]
        positives = clicks.clicked[: max(int(np.sum(counts >= 0.999 * counts.mean())), _FEWEST_CLICKED)]
        passed = clicks.unclicked[: max(len(clicks.results) - len(clicks.clicked), _NEGATIVES)]
        self._examples = examples = np.append(positives, passed[-_NEGATIVES:])
        self._is_clicked = np.arange(len(examples)) < len(positives)
        self._kernels = [
            kernel(points[clicks.results])(points, points[examples])
            for points in map(clicks.features, FAMILIES)
        ]
        aligned = alignments([each[examples] for each in self._kernels], self._is_clicked)
        self.weights = aligned / max(aligned.sum(), 1e-12)

    def margins(self) -> Floats:
        fused = np.tensordot(self.weights, self._kernels, 1)
        return kernel_margins(fused[self._examples], self._is_clicked, fused)


METHOD = Method("click-feedback", "an SVM on the features that explain the clicks", rank, (Need.CLICKS,))
