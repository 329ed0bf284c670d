"""One search's first stage. It is also the collection that the search's pool reaches back to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from intently.core import limits
from intently.core.arrays import Floats, Ints, Mask, best_first, evenly, firsts_of, positions_of
from intently.core.concepts import Concept
from intently.core.example import Example
from intently.core.limits import MAX_QUERY_TERMS, POOL_SIZE
from intently.core.pool import Kept, Pool, Ranking
from intently.core.query import VECTOR, Stage
from intently.core.vocabulary import Vocabulary
from intently.core.words import Text, stems_of
from intently.retrieval.bm25 import TextQuery
from intently.retrieval.by_concept import odds_in, rough_with_concept, with_concept
from intently.retrieval.corpus import Corpus
from intently.retrieval.field import Field, best_among, is_few
from intently.retrieval.filters import Condition
from intently.retrieval.judges import ByCosine, ByExamples, ByText, Fused, Judge, Sight
from intently.retrieval.scouting import Scout
from intently.retrieval.syntax import Parsed
from intently.retrieval.terms import exact_forms, terms_of
from intently.retrieval.thesaurus import Thesaurus
from intently.store.analysis import runs_of
from intently.store.model import Model

_SAMPLE_SIZE = 500
_SURVEYED = 3000
_DEEP_MATCHES = 300  # that stand for those beyond the pool, in a large index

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
    """Scores its field at once, and others when asked. Filters, phrases and exclusions apply before that.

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
        judged_places = self.allowed_places | (sources & ~candidates.at_places(is_allowed))
        self._uses_model = request.stage not in (Stage.TEXT, Stage.SYNONYMS) and snapshot.has_picture.any()
        terms = terms_of(parsed, None if request.stage is Stage.TEXT else request.thesaurus)
        self.text, self._sight = TextQuery(snapshot.bm25, terms), Sight(snapshot, model)
        self._by_text = ByText(snapshot, self.text, judged_places)
        is_judged = self._judged_among(judged_places)
        self.is_eligible: Mask = is_judged & is_allowed
        self._only = None if request.only is None else np.fromiter(request.only, np.int64)
        self._judge = self._chosen_judge(is_judged)
        self.field = self._first_field(is_judged)
        self.outlook = self._judge.outlook
        self._known = self._verdicts(self.field.candidates)

    @property
    def eligible(self) -> Ints:
        return np.flatnonzero(self.is_eligible)

    @cached_property
    def is_whole(self) -> bool:
        """Whether its field has every candidate that may be shown."""
        return bool(np.count_nonzero(self.is_eligible) == len(self.field.candidates))

    def survey(self) -> Field:
        """A field with far larger samples, by which matches can be counted in parts."""
        return self._toward_concept(self._judge.scout()).field(self.is_eligible, _SURVEYED)

    def pool(self) -> Pool:
        depth = None if self.request.stage is Stage.EVERYTHING else POOL_SIZE
        return Pool(self, self.field.candidates[self._known.order(depth)])

    def matched_words(self, candidates: Ints) -> list[tuple[str, ...]]:
        """For each candidate, the query's words and their synonyms that its text holds."""
        chosen = self.snapshot.candidates.select(candidates)
        holders = [
            (spelling, chosen.any(holds & self.allowed_places[chosen.places]))
            for spelling, holds in self.text.spellings_at(chosen.places)
        ]
        return [
            tuple(dict.fromkeys(word for word, holds in holders if holds[at]))
            for at in range(len(candidates))
        ]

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
        known = self.field.candidates
        if len(at := positions_of(candidates, known)) == len(candidates):
            return self._known[at]
        is_new = ~np.isin(candidates, known[at])
        new, (scores, evidence) = self._verdicts(candidates[is_new]), np.empty((2, len(candidates)))
        scores[is_new], scores[~is_new] = new.scores, self._known.scores[at]
        evidence[is_new], evidence[~is_new] = new.evidence, self._known.evidence[at]
        return Ranking(scores, evidence)

    def word_scores(self, candidates: Ints) -> Ranking:
        return self._by_text(candidates)

    def similarity(self, candidates: Ints) -> Ranking:
        return ByCosine(self._sight, self.request.parsed.words)(candidates)

    def resemblance(self, examples: Floats, vectors: Floats) -> Floats:
        return self._sight.resemblance(examples, vectors)

    def matches(self) -> Ints:
        matching = self.field.candidates[self._known.order()[: np.count_nonzero(self._known.matches)]]
        matching = matching[firsts_of(self.snapshot.candidates.groups[matching])]
        if self.is_whole:
            return matching
        # The further ones are taken as they lie among all matches, of which the field has the best.
        further = matching[POOL_SIZE:]
        depths = self.field.part(further).weights.cumsum()
        wanted = np.linspace(0, depths.max(initial=0), min(_DEEP_MATCHES, len(further)))
        is_all = len(further) <= _DEEP_MATCHES
        return (
            matching
            if is_all
            else np.append(matching[:POOL_SIZE], further[np.unique(depths.searchsorted(wanted))])
        )

    def nearest(self, vectors: Floats, count: int, least_evidence: float) -> Ints:
        able, snapshot = self.field.candidates, self.snapshot
        if not self.is_whole:
            rough, depth = snapshot.roughly_nearest(vectors), min(max(count, POOL_SIZE), limits.SHORTLIST)
            able = np.union1d(self.matches(), best_among(rough, self.is_eligible, depth))
        able = able[snapshot.has_picture[able] & (self.first_stage(able).evidence >= least_evidence)]
        return able[best_first(snapshot.cosines(vectors, able), count)]

    def allows(self, candidates: Ints) -> Mask:
        return self.is_eligible[candidates]

    def sample(self) -> Ints:
        return evenly(self.snapshot.some_candidates, _SAMPLE_SIZE)

    def pool_for(self, words: str, filtered: bool = True) -> Pool:
        request, plain = self.request, Parsed(words, words, (), ())
        if filtered:
            plain = replace(request.parsed, words=words, loose=words)
        other = Request(plain, request.conditions if filtered else (), Stage.HYBRID, request.thesaurus)
        return Search(self.snapshot, self._model, other).pool()

    def kept(self, name: str, make: Callable[[], Kept]) -> Kept:
        return self.snapshot.kept(name, make)

    def _judged_among(self, places: Mask) -> Mask:
        snapshot, candidates, parsed = self.snapshot, self.snapshot.candidates, self.request.parsed
        is_judged = candidates.any(places)
        if parsed.words or self.request.examples:
            # Until its picture is read, a place can be found only by its text.
            is_judged &= snapshot.has_picture | candidates.any(self.text.is_held & places)
        for words in parsed.excluded[:MAX_QUERY_TERMS]:
            is_judged &= ~candidates.with_their_groups(
                candidates.any(snapshot.bm25.holds(exact_forms(words)))
            )
            if self._uses_model:
                is_judged &= self._sight.log_odds(words, np.arange(len(candidates))) < 0
        return is_judged

    def _chosen_judge(self, is_judged: Mask) -> Judge:
        stage, words = self.request.stage, self.request.parsed.words
        if stage in (Stage.LISTING, Stage.EVERYTHING) or not self.is_eligible.any():
            return Judge(self.snapshot)
        if stage is Stage.EXAMPLES:
            return ByExamples(
                self._sight, np.stack([each.features(VECTOR) for each in self.request.examples])
            )
        if not self._uses_model:
            return self._by_text
        if stage is Stage.SIMILARITY:
            return ByCosine(self._sight, words)
        return Fused(self._sight, words, self._by_text, is_judged)

    def _first_field(self, is_judged: Mask) -> Field:
        """The judge learns from a field that no filter or concept has shaped."""
        is_scouted = self.snapshot.is_large and not is_few(is_judged)
        if not is_scouted or self.request.stage is Stage.EVERYTHING:
            self._judge.learn(Field.whole(is_judged))
            return Field.whole(self.is_eligible)
        self._judge.learn(field := (scout := self._judge.scout()).field(is_judged))
        if self._only is not None:  # none but these can match, so none stands for others that do
            chosen = self._is_chosen & self.is_eligible
            chosen[best_among(scout.hopes, self.is_eligible, POOL_SIZE)] = True
            return Field.whole(chosen)
        is_same = not self.request.concept and np.array_equal(is_judged, self.is_eligible)
        return field if is_same else self._toward_concept(scout).field(self.is_eligible)

    def _toward_concept(self, scout: Scout) -> Scout:
        if not self.request.concept:
            return scout
        odds = odds_in(self.snapshot, self.request.concept)
        return replace(scout, hopes=rough_with_concept(scout.hopes, odds, self._is_wordless))

    @property
    def _is_wordless(self) -> bool:
        return not (self.request.parsed.words or self.request.examples)

    @cached_property
    def _is_chosen(self) -> Mask:
        assert self._only is not None
        return self.snapshot.candidates.with_their_groups(self.snapshot.candidates.mask(self._only))

    def _first_stage(self, candidates: Ints) -> Ranking:
        return self._judge(candidates)

    def _verdicts(self, candidates: Ints) -> Ranking:
        ranking = self._first_stage(candidates)
        if self.request.concept:
            odds = odds_in(self.snapshot, self.request.concept)[candidates]
            ranking = with_concept(ranking, odds, self._is_wordless)
        if self._only is None:
            return ranking
        return Ranking(ranking.scores, np.where(self._is_chosen[candidates], ranking.evidence, -np.inf))
