"""One search's first stage. It is also the collection that the search's pool reaches back to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, best_first, evenly, firsts_of
from intently.core.concepts import Concept
from intently.core.example import Example
from intently.core.limits import MAX_QUERY_TERMS, POOL_SIZE
from intently.core.pool import Kept, Pool, Ranking, by_rule
from intently.core.query import VECTOR, Stage
from intently.core.vocabulary import Vocabulary
from intently.core.words import Text, stems_of
from intently.encoding.calibration import Calibration, calibration_of
from intently.retrieval.bm25 import TextEvidence
from intently.retrieval.by_concept import odds_in, with_concept
from intently.retrieval.confidence import Outlook, outlook, resemblance, traits_of
from intently.retrieval.corpus import Corpus
from intently.retrieval.filters import Condition
from intently.retrieval.fusion import Texts, fuse
from intently.retrieval.sight import log_odds_of, without_hubs
from intently.retrieval.smoothing import smoothed
from intently.retrieval.syntax import Parsed
from intently.retrieval.terms import exact_forms, terms_of
from intently.retrieval.thesaurus import Thesaurus
from intently.store.analysis import runs_of
from intently.store.model import Model

_SAMPLE_SIZE = 500

Searched = TypeVar("Searched", bound=Corpus, covariant=True)


@dataclass(frozen=True, slots=True)
class Request:
    """All that decides a first stage, within one snapshot."""

    parsed: Parsed
    conditions: tuple[Condition, ...]
    stage: Stage
    thesaurus: Thesaurus
    examples: tuple[Example, ...] = ()  # only if there are no words
    only: frozenset[int] | None = None  # the candidates that may match, if senses were chosen
    concept: Concept | None = None  # the one that the searcher chose


class Search(Generic[Searched]):
    """Scores every candidate. Filters, phrases and exclusions apply before the pool is cut.

    A picture is judged among all those of the sources searched, so that a filter changes no verdict, and
    choosing one of a facet's values gives as many matches as were counted.
    """

    def __init__(self, snapshot: Searched, model: Model, request: Request) -> None:
        self.snapshot, self.request, self._model = snapshot, request, model
        parsed, candidates = request.parsed, snapshot.candidates
        sources = snapshot.allowed_places(each for each in request.conditions if each.name == "in")
        for phrase in filter(None, map(exact_forms, parsed.phrases[:MAX_QUERY_TERMS])):
            sources &= snapshot.bm25.holds(phrase)
        self.allowed_places = sources & snapshot.allowed_places(request.conditions)
        is_allowed = candidates.any(self.allowed_places)
        self._judged_places = self.allowed_places | (sources & ~candidates.at_places(is_allowed))
        self._uses_model = request.stage not in (Stage.TEXT, Stage.SYNONYMS) and snapshot.has_picture.any()
        self._terms = terms_of(parsed, None if request.stage is Stage.TEXT else request.thesaurus)
        self.text: TextEvidence = snapshot.bm25.evidence(self._terms)
        self._judged: Ints = np.flatnonzero(self._is_judged())
        self.eligible: Ints = self._judged[is_allowed[self._judged]]
        self.outlook = Outlook()
        self.ranking = self._first_stage()  # of all candidates, but it means nothing for the others
        if request.concept:
            is_alone = not (parsed.words or request.examples)
            self.ranking = with_concept(self.ranking, odds_in(snapshot, request.concept), is_alone)
        if request.only is not None:
            is_chosen = snapshot.candidates.with_their_groups(np.fromiter(request.only, np.int64))
            self.ranking = Ranking(self.ranking.scores, np.where(is_chosen, self.ranking.evidence, -np.inf))

    def pool(self) -> Pool:
        depth = None if self.request.stage is Stage.EVERYTHING else POOL_SIZE
        return Pool(self, self.eligible[self.ranking[self.eligible].order(depth)])

    def places_of(self, candidates: Ints) -> Mask:
        """These candidates' places within the filters."""
        every = self.snapshot.candidates
        return self.allowed_places & every.at_places(every.mask(candidates))

    def matched_words(self, candidates: Ints) -> list[tuple[str, ...]]:
        """For each candidate, the query's words and their synonyms that its text holds."""
        holders = [
            (
                form.spelling,
                self.snapshot.candidates.any(self.snapshot.bm25.holds([form]) & self.allowed_places),
            )
            for term in self._terms
            for form in term
        ]
        return [tuple(dict.fromkeys(word for word, holds in holders if holds[each])) for each in candidates]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self._model.vocabulary()

    def text_vector(self, text: str) -> Floats:
        return self._model.text_vector(text)

    def stems(self, text: str) -> set[str]:
        return stems_of(runs_of(text))

    def features(self, family: str, candidates: Ints) -> Floats:
        return self.snapshot.features(family, candidates)

    def spread(self, family: str) -> Floats:
        return self.snapshot.spread(family)

    def has_picture(self, candidates: Ints) -> Mask:
        return self.snapshot.has_picture[candidates]

    def texts(self, candidates: Ints) -> list[Text]:
        return self.snapshot.texts(candidates)

    def first_stage(self, candidates: Ints) -> Ranking:
        return self.ranking[candidates]

    def word_scores(self, candidates: Ints) -> Ranking:
        return self._by_text[candidates]

    def similarity(self, candidates: Ints) -> Ranking:
        return self._by_cosine[candidates]

    def resemblance(self, examples: Floats, vectors: Floats) -> Floats:
        return resemblance(examples, vectors, self._calibration)

    def matches(self) -> Ints:
        matching = self.eligible[self.ranking.matches[self.eligible]]
        matching = matching[self.ranking[matching].order()]
        return matching[firsts_of(self.snapshot.candidates.groups[matching])]

    def nearest(self, vectors: Floats, count: int, least_evidence: float) -> Ints:
        able = self.eligible[
            (self.snapshot.has_picture & (self.ranking.evidence >= least_evidence))[self.eligible]
        ]
        return able[best_first(self.snapshot.cosines(vectors)[able], count)]

    def allows(self, candidates: Ints) -> Mask:
        return self.snapshot.candidates.mask(self.eligible)[candidates]

    def sample(self) -> Ints:
        return evenly(np.arange(len(self.snapshot.candidates)), _SAMPLE_SIZE)

    def pool_for(self, words: str, filtered: bool = True) -> Pool:
        request, plain = self.request, Parsed(words, words, (), ())
        if filtered:
            plain = replace(request.parsed, words=words, loose=words)
        other = Request(plain, request.conditions if filtered else (), Stage.HYBRID, request.thesaurus)
        return Search(self.snapshot, self._model, other).pool()

    def kept(self, name: str, make: Callable[[], Kept]) -> Kept:
        return self.snapshot.kept(name, make)

    @cached_property
    def _calibration(self) -> Calibration:
        return calibration_of(self._model.space().id)

    @cached_property
    def _by_text(self) -> Ranking:
        candidates, allowed = self.snapshot.candidates, self._judged_places
        is_complete = candidates.any(self.text.is_complete & allowed)
        return Ranking(candidates.best(self.text.scores * allowed), by_rule(is_complete))

    @cached_property
    def _by_cosine(self) -> Ranking:
        cosines = self.snapshot.cosines(self.text_vector(self.request.parsed.words)[None])
        log_odds = log_odds_of(cosines, self._model.space())
        return Ranking(cosines, np.where(self.snapshot.has_picture, log_odds, -np.inf))

    def _log_odds(self, words: str) -> Floats:
        vector = without_hubs(self.text_vector(words), self._model.encoder())
        return log_odds_of(self.snapshot.cosines(vector[None]), self._model.space())

    def _is_judged(self) -> Mask:
        candidates, parsed = self.snapshot.candidates, self.request.parsed
        is_judged = candidates.any(self._judged_places)
        if parsed.words or self.request.examples:
            # Until its picture is read, a place can be found only by its text.
            is_judged &= self.snapshot.has_picture | (self._by_text.scores > 0)
        for words in parsed.excluded[:MAX_QUERY_TERMS]:
            named = candidates.any(self.snapshot.bm25.holds(exact_forms(words)))
            is_judged &= ~candidates.with_their_groups(named)
            if self._uses_model:
                is_judged &= self._log_odds(words) < 0
        return is_judged

    def _first_stage(self) -> Ranking:
        stage, count = self.request.stage, len(self.snapshot.candidates)
        if stage in (Stage.LISTING, Stage.EVERYTHING) or not len(self.eligible):
            return Ranking(np.zeros(count), by_rule(np.ones(count, bool)))
        if stage is Stage.EXAMPLES:
            examples = np.stack([example.features(VECTOR) for example in self.request.examples])
            evidence = self.resemblance(examples, self.snapshot.revision.vectors)[
                self.snapshot.candidates.slots
            ]
            return Ranking(evidence, evidence)
        if not self._uses_model:
            return self._by_text
        return self._by_cosine if stage is Stage.SIMILARITY else self._fused()

    def _fused(self) -> Ranking:
        words, judged, calibration = self.request.parsed.words, self._judged, self._calibration
        log_odds, read = self._log_odds(words), judged[self.has_picture(judged)]
        if len(read):
            vectors_at = self._vectors_among(read)
            log_odds[read] = smoothed(log_odds[read], vectors_at)
            traits = traits_of(
                words, self.text_vector(words), log_odds[read], vectors_at, self.vocabulary, calibration
            )
            self.outlook = outlook(traits, calibration)
        scores, evidence = np.zeros((2, len(log_odds)))
        seen, texts = log_odds[judged] + self.outlook.leniency, self._texts()
        answerable, vectors_at = self.outlook.answerable, self._vectors_among(judged)
        fused = fuse(seen, self.has_picture(judged), answerable, texts, vectors_at)
        # No picture is likelier to match than the query is to have an answer, unless its text says so.
        ceiling = np.where(texts.is_complete, np.inf, answerable)
        scores[judged], evidence[judged] = (
            fused.scores,
            np.minimum(calibration.slope * fused.evidence, ceiling),
        )
        return Ranking(scores, evidence)

    def _vectors_among(self, candidates: Ints) -> Callable[[Ints], Floats]:
        return lambda positions: self.features(VECTOR, candidates[positions])

    def _texts(self) -> Texts:
        """The text of each judged candidate, which is as good as that of its best place."""
        by_text, bm25 = self._by_text[self._judged], self.snapshot.bm25
        focus = np.minimum(self.text.terms_held / np.maximum(bm25.lengths, 1), 1)
        coverage, focus, lengths, captions, titling = (
            self.snapshot.candidates.best(by_place * self._judged_places)[self._judged]
            for by_place in (
                self.text.coverage,
                focus,
                bm25.lengths,
                bm25.caption_lengths,
                bm25.titling(self._terms),
            )
        )
        return Texts(
            by_text.scores, coverage, focus, by_text.matches, lengths, captions > 0, self.text.codes, titling
        )
