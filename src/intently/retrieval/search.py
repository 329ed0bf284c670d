"""One search's first stage. It is also the collection that the search's pool reaches back to."""

from functools import cached_property

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.limits import MAX_QUERY_TERMS, POOL_SIZE
from intently.core.pool import MATCHING_COSINE, Pool, Ranking
from intently.core.query import VECTOR, Query, Stage
from intently.retrieval.bm25 import TextEvidence
from intently.retrieval.filters import Condition
from intently.retrieval.fusion import fuse
from intently.retrieval.model import Model
from intently.retrieval.snapshot import Snapshot
from intently.retrieval.syntax import parse
from intently.retrieval.terms import exact_forms, terms_of
from intently.retrieval.thesaurus import Thesaurus

MATCHING_LOG_ODDS = -5.5  # a cosine of 0.10 for the default model


class Search:
    """Holds every candidate's first-stage score. Filters, phrases and exclusions apply before the pool is cut."""

    def __init__(
        self,
        snapshot: Snapshot,
        model: Model,
        thesaurus: Thesaurus,
        query: Query,
        conditions: list[Condition],
        stage: Stage,
    ) -> None:
        self.snapshot, self._model, self._query, self._stage = snapshot, model, query, stage
        self._parsed = parse(query.text)
        self.allowed_places = snapshot.allowed_places(conditions)
        for phrase in filter(None, map(exact_forms, self._parsed.phrases[:MAX_QUERY_TERMS])):
            self.allowed_places &= snapshot.bm25.holds(phrase)
        self.text: TextEvidence = snapshot.bm25.evidence(terms_of(self._parsed, thesaurus))
        self.eligible: Ints = np.flatnonzero(self._is_eligible())
        self.ranking = self._first_stage()  # of the eligible candidates

    def pool(self) -> tuple[Pool, Ints]:
        """The pool, and its candidates' positions among the eligible ones."""
        best = self.ranking.order(None if self._stage is Stage.EVERYTHING else POOL_SIZE)
        return Pool(self, self.eligible[best], self.ranking[best]), best

    def features(self, family: str, candidates: Ints) -> Floats:
        return self.snapshot.features(family, candidates)

    def spread(self, family: str) -> Floats:
        return self.snapshot.spread(family)

    def has_picture(self, candidates: Ints) -> Mask:
        return self.snapshot.has_picture[candidates]

    def word_scores(self, candidates: Ints) -> Ranking:
        return self._by_text[candidates]

    def similarity(self, candidates: Ints) -> Ranking:
        return self._by_model[candidates]

    @cached_property
    def _by_text(self) -> Ranking:
        candidates, allowed = self.snapshot.candidates, self.allowed_places
        return Ranking(
            candidates.best(self.text.scores * allowed), candidates.any(self.text.is_complete & allowed)
        )

    @cached_property
    def _by_model(self) -> Ranking:
        return self._seen(self._query.words)

    def _seen(self, words: str) -> Ranking:
        """Each candidate's cosine to some words, and whether the model takes them to describe it."""
        has_picture = self.snapshot.has_picture
        if not has_picture.any():
            return Ranking(np.zeros(len(has_picture)), has_picture)
        cosines = self.snapshot.cosines(self._model.text_vector(words)[None])
        return Ranking(cosines, has_picture & (self._log_odds(cosines) >= 0))

    def _log_odds(self, cosines: Floats) -> Floats:
        """The model's log-odds, counted from those of a match."""
        space = self._model.space()
        return space.logit_scale * cosines + (space.logit_bias - MATCHING_LOG_ODDS)

    def _is_eligible(self) -> Mask:
        candidates = self.snapshot.candidates
        eligible = candidates.any(self.allowed_places)
        if self._query.words or self._query.like:
            # Until its picture is read, a place can be found only by its text.
            eligible &= self.snapshot.has_picture | (self._by_text.scores > 0)
        for words in self._parsed.excluded[:MAX_QUERY_TERMS]:
            named = candidates.any(self.snapshot.bm25.holds(exact_forms(words)))
            eligible &= ~candidates.with_their_groups(named)
            if self._stage is not Stage.TEXT:
                eligible &= ~self._seen(words).matches
        return eligible

    def _first_stage(self) -> Ranking:
        eligible, stage = self.eligible, self._stage
        if stage is Stage.EVERYTHING or not len(eligible):
            return Ranking(np.zeros(len(eligible)), np.ones(len(eligible), bool))
        if stage is Stage.EXAMPLES:
            cosines = self.snapshot.cosines(
                np.stack([example.features(VECTOR) for example in self._query.like])
            )
            return Ranking(cosines, cosines >= MATCHING_COSINE)[eligible]
        if stage is Stage.TEXT or not self.snapshot.has_picture.any():
            return self._by_text[eligible]
        if stage is Stage.SIMILARITY:
            return self._by_model[eligible]
        coverage = self.snapshot.candidates.best(self.text.coverage * self.allowed_places)
        log_odds = self._log_odds(self._by_model.scores)
        return fuse(
            log_odds[eligible], self.has_picture(eligible), self._by_text[eligible], coverage[eligible]
        )
