"""One fixed order of all results, from which pages are cut."""

import numpy as np

from intently.core.arrays import Floats, Ints, firsts_of
from intently.core.memo import Recent
from intently.core.pool import Pool, Ranking
from intently.retrieval.corpus import Corpus
from intently.retrieval.search import Search


class Order:
    """The pool as re-ranked, and the rest as the first stage had it. All matches come before all else."""

    def __init__(self, search: Search[Corpus], pool: Pool, reranked: Ranking) -> None:
        self.added_words, self.notes = reranked.added_words, reranked.notes
        self.outlines = reranked.outlines
        self.marks = Recent[tuple[int, int], Ints](4)  # of near-copies, by page
        pooled = (reranked.pool or pool).candidates
        is_rest = np.zeros(len(search.snapshot.candidates), bool)
        is_rest[search.eligible], is_rest[pooled] = True, False
        rest = search.first_stage(np.flatnonzero(is_rest))
        if self.outlines is not None:  # the object was not looked for in these
            rest = Ranking(rest.scores, np.minimum(rest.evidence, -1))
        scores = rest.scores.astype(np.float64)
        for verdict in (True, False):
            above, below = reranked.scores[reranked.matches == verdict], rest.matches == verdict
            if len(above) and below.any():
                scores[below] = np.minimum(scores[below] + (above.min() - scores[below].max()), above.min())
        self._candidates = np.concatenate([pooled, np.flatnonzero(is_rest)])
        self._groups = search.snapshot.candidates.groups[self._candidates]
        whole = Ranking(np.append(reranked.scores, scores), np.append(reranked.evidence, rest.evidence))
        self._ranking = Ranking(whole.falling_scores(), whole.evidence)
        self.matching = self._candidates[whole.matches]
        self.total = int(np.count_nonzero(np.bincount(self._groups)))
        self.matches = int(np.count_nonzero(np.bincount(self._groups[whole.matches])))
        self.best_evidence = float(whole.evidence.max(initial=-np.inf))

    def first(self, count: int, days: Floats | None = None) -> tuple[Ints, Ranking]:
        """The candidates that stand for the first results, with their scores and verdicts.

        With `days`, a whole number for each candidate, the matches go by those, the highest first.
        """
        ordering = self._ranking
        if days is not None:
            ties = ordering.scores / (2 * np.abs(ordering.scores).max(initial=0) + 1)
            ordering = Ranking(
                np.where(ordering.matches, days[self._candidates] + ties, ties - 1), ordering.evidence
            )
        for depth in (2 * count + 1, None):  # the first is enough, unless keys have many pictures
            order = ordering.order(depth)
            chosen = order[firsts_of(self._groups[order])][:count]
            if len(chosen) >= min(count, self.total):
                break
        return self._candidates[chosen], self._ranking[chosen]

    def of(self, candidates: Ints) -> Ranking:
        """Their scores and verdicts. One that the query rules out has a score of 0, and is no match."""
        at = np.array([next(iter(np.flatnonzero(self._candidates == each)), -1) for each in candidates])
        return Ranking(np.append(self._ranking.scores, 0)[at], np.append(self._ranking.evidence, -np.inf)[at])
