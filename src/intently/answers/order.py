"""One fixed order of all results, from which pages are cut."""

import numpy as np

from intently.core.arrays import Ints, firsts_of
from intently.core.pool import Pool, Ranking
from intently.retrieval.search import Search


class Order:
    """The pool as re-ranked, and the rest as the first stage had it. All matches come before all else."""

    def __init__(self, search: Search, pool: Pool, reranked: Ranking) -> None:
        pooled = (reranked.pool or pool).candidates
        is_rest = np.zeros(len(search.snapshot.candidates), bool)
        is_rest[search.eligible], is_rest[pooled] = True, False
        rest = search.first_stage(np.flatnonzero(is_rest))
        scores = rest.scores.astype(np.float64)
        for verdict in (True, False):
            above, below = reranked.scores[reranked.matches == verdict], rest.matches == verdict
            if len(above) and below.any():
                scores[below] = np.minimum(scores[below] + (above.min() - scores[below].max()), above.min())
        self._candidates = np.concatenate([pooled, np.flatnonzero(is_rest)])
        self._groups = search.snapshot.candidates.groups[self._candidates]
        whole = Ranking(np.append(reranked.scores, scores), np.append(reranked.evidence, rest.evidence))
        self._ranking = Ranking(whole.falling_scores(), whole.evidence)
        self.total = int(np.count_nonzero(np.bincount(self._groups)))
        self.matches = int(np.count_nonzero(np.bincount(self._groups[whole.matches])))
        self.best_evidence = float(whole.evidence.max(initial=-np.inf))

    def first(self, count: int) -> tuple[Ints, Ranking]:
        """The candidates that stand for the first results, with their scores and verdicts."""
        for depth in (2 * count + 1, None):  # the first is enough, unless keys have many pictures
            order = self._ranking.order(depth)
            chosen = order[firsts_of(self._groups[order])][:count]
            if len(chosen) >= min(count, self.total):
                break
        return self._candidates[chosen], self._ranking[chosen]
