"""One search's first stage. It is also the collection that the search's pool reaches back to."""

from functools import cached_property

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.limits import MAX_QUERY_TERMS, POOL_SIZE
from intently.core.pool import MATCHING_COSINE, Pool, Ranking
from intently.core.query import VECTOR, Query, Stage
from intently.retrieval.bm25 import TextEvidence
from intently.retrieval.filters import Condition
from intently.retrieval.fusion import Texts, fuse
from intently.retrieval.snapshot import Snapshot
from intently.retrieval.syntax import Parsed
from intently.retrieval.terms import exact_forms, terms_of
from intently.retrieval.thesaurus import Thesaurus
from intently.store.model import Model

MATCHING_LOG_ODDS = -5.5  # a cosine of 0.10 for the default model
_HUB_CORRECTION = 0.4


class Search:
    """Scores every candidate. Filters, phrases and exclusions apply before the pool is cut."""

    def __init__(
        self,
        snapshot: Snapshot,
        model: Model,
        thesaurus: Thesaurus,
        query: Query,
        parsed: Parsed,
        conditions: list[Condition],
        stage: Stage,
    ) -> None:
        self.snapshot, self._model, self._query, self._stage = snapshot, model, query, stage
        self._parsed = parsed
        self.allowed_places = snapshot.allowed_places(conditions)
        for phrase in filter(None, map(exact_forms, self._parsed.phrases[:MAX_QUERY_TERMS])):
            self.allowed_places &= snapshot.bm25.holds(phrase)
        self._uses_model = stage not in (Stage.TEXT, Stage.SYNONYMS) and snapshot.has_picture.any()
        terms = terms_of(self._parsed, None if stage is Stage.TEXT else thesaurus)
        self.text: TextEvidence = snapshot.bm25.evidence(terms)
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
        return self._by_cosine[candidates]

    def log_odds(self, candidates: Ints) -> Floats:
        return self._log_odds[candidates]

    @cached_property
    def _by_text(self) -> Ranking:
        candidates, allowed = self.snapshot.candidates, self.allowed_places
        return Ranking(
            candidates.best(self.text.scores * allowed), candidates.any(self.text.is_complete & allowed)
        )

    @cached_property
    def _by_cosine(self) -> Ranking:
        cosines = self.snapshot.cosines(self._model.text_vector(self._query.words)[None])
        return Ranking(cosines, self.snapshot.has_picture & (self._as_log_odds(cosines) >= 0))

    @cached_property
    def _log_odds(self) -> Floats:
        return self._log_odds_of(self._query.words)

    def _log_odds_of(self, words: str) -> Floats:
        # Some pictures are a little like every text. Taking a part of the average text away evens that out.
        vector = self._model.text_vector(words) - _HUB_CORRECTION * self._model.encoder().average_text
        return self._as_log_odds(self.snapshot.cosines(vector[None]))

    def _as_log_odds(self, cosines: Floats) -> Floats:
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
            if self._uses_model:
                eligible &= self._log_odds_of(words) < 0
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
        if not self._uses_model:
            return self._by_text[eligible]
        if stage is Stage.SIMILARITY:
            return self._by_cosine[eligible]
        scores = fuse(self.log_odds(eligible), self.has_picture(eligible), self._texts(), self.text.codes)
        return Ranking(scores, scores >= 0)

    def _texts(self) -> Texts:
        """The text of each eligible candidate, which is as good as that of its best place."""
        by_text, lengths = self._by_text[self.eligible], self.snapshot.bm25.lengths
        focus = np.minimum(self.text.terms_held / np.maximum(lengths, 1), 1)
        coverage, focus, lengths = (
            self.snapshot.candidates.best(by_place * self.allowed_places)[self.eligible]
            for by_place in (self.text.coverage, focus, lengths)
        )
        return Texts(by_text.scores, coverage, focus, by_text.matches, lengths)
