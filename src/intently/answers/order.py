"""One fixed order of all results, from which pages are cut."""

from functools import cached_property

import numpy as np

from intently.core.arrays import Floats, Ints, firsts_of, positions_among
from intently.core.limits import POOL_SIZE
from intently.core.memo import Recent
from intently.core.pool import Pool, Ranking
from intently.core.query import Stage
from intently.retrieval.corpora.corpus import Corpus
from intently.retrieval.scoring.field import Field
from intently.retrieval.search import Search

Line = tuple[Ints, Ranking]  # candidates, with scores that fall in the order in which they are shown


class Order:
    """The pool as re-ranked, and the rest as the first stage had it. All matches come before all else.

    In a large index it lines up the search's field, which serves for the first pages and to estimate counts.
    All candidates are judged only for deeper pages, an order by date or an export. `wholes` keeps that work.
    """

    def __init__(
        self,
        search: Search[Corpus],
        pool: Pool,
        reranked: Ranking,
        wholes: "Recent[Order, Line] | None" = None,
    ) -> None:
        self.added_words, self.notes = reranked.added_words, reranked.notes
        self.outlines = reranked.outlines
        self._is_closed = (
            reranked.is_closed or self.outlines is not None
        )  # an object is looked for in the pool
        self.marks = Recent[tuple[int, int], Ints](4)  # of near-copies, by page
        self._search, self._reranked, self._pooled = search, reranked, (reranked.pool or pool).candidates
        self._wholes, every = wholes, search.snapshot.candidates
        candidates, ranking = self._line = self._lined_up(search.field.candidates)
        self.best_evidence = float(ranking.evidence.max(initial=-np.inf))
        self.total = every.count_groups(search.is_eligible | every.mask(self._pooled))
        matching = candidates[ranking.matches]
        self._matching = (
            Field(matching, np.ones(len(matching))) if self._is_closed else search.field.part(matching)
        )
        is_listing = search.request.stage is Stage.LISTING and bool(np.isposinf(ranking.evidence).all())
        self._all_match = is_listing and search.field.size >= self.total
        self.is_estimate = not self._all_match and self._matching.is_estimate
        self.matches = self.total if self._all_match else self._matching.count_groups(every.groups)

    @property
    def matching(self) -> Field:
        if self._all_match:
            return Field.whole(self._search.is_eligible)
        return self._surveyed if self.is_estimate else self._matching

    @cached_property
    def _surveyed(self) -> Field:
        candidates, ranking = self._lined_up((survey := self._search.survey()).candidates)
        return survey.part(candidates[ranking.matches])

    def first(self, count: int, days: Floats | None = None) -> Line:
        """The candidates that stand for the first results, with their scores and verdicts.

        With `days`, a whole number for each candidate, the matches go by those, the highest first.
        """
        if count <= POOL_SIZE and days is None:
            found = self._first(self._line, count)
            if len(found[0]) >= min(count, self.total):
                return found
        return self._first(self._whole(), count, days)

    def all_matches(self) -> Line:
        candidates, ranking = self._whole()
        matching = np.flatnonzero(ranking.matches)
        return self._first((candidates[matching], ranking[matching]), len(matching))

    def of(self, wanted: Ints) -> Ranking:
        """Their scores and verdicts. One that the query rules out has a score of 0, and is no match."""
        candidates, ranking = self._line
        if len(beyond := np.setdiff1d(wanted[self._search.allows(wanted)], candidates)):
            candidates, ranking = self._lined_up(np.append(self._search.field.candidates, beyond))
        at = positions_among(wanted, np.append(candidates, -1))
        return Ranking(np.append(ranking.scores, 0)[at], np.append(ranking.evidence, -np.inf)[at])

    def _whole(self) -> Line:
        def make() -> Line:
            return self._lined_up(self._search.eligible)

        if self._search.is_whole:
            return self._line
        return self._wholes.get(self, make) if self._wholes else make()

    def _lined_up(self, candidates: Ints) -> Line:
        reranked = self._reranked
        others = candidates[~self._search.snapshot.candidates.mask(self._pooled)[candidates]]
        rest = self._search.first_stage(others)
        if self._is_closed:
            rest = Ranking(rest.scores, np.minimum(rest.evidence, -1))
        scores = rest.scores.astype(np.float64)
        for verdict in (True, False):
            above, below = reranked.scores[reranked.matches == verdict], rest.matches == verdict
            if len(above) and below.any():
                scores[below] = np.minimum(scores[below] + (above.min() - scores[below].max()), above.min())
        whole = Ranking(np.append(reranked.scores, scores), np.append(reranked.evidence, rest.evidence))
        return np.append(self._pooled, others), Ranking(whole.falling_scores(), whole.evidence)

    def _first(self, line: Line, count: int, days: Floats | None = None) -> Line:
        candidates, ordering = line
        if days is not None:
            ties = ordering.scores / (2 * np.abs(ordering.scores).max(initial=0) + 1)
            ordering = Ranking(
                np.where(ordering.matches, days[candidates] + ties, ties - 1), ordering.evidence
            )
        for depth in (2 * count + 1, None):  # the first is enough, unless keys have many pictures
            order = ordering.order(depth)
            chosen = order[firsts_of(self._search.snapshot.candidates.groups[candidates[order]])][:count]
            if len(chosen) >= min(count, self.total):
                break
        return candidates[chosen], line[1][chosen]
