"""One search's first stage. It is also the collection that the search's pool reaches back to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from intently.core import limits
from intently.core.arrays import Floats, Ints, Mask, best_first, distinct, evenly, firsts_of, highest
from intently.core.concepts import Concept
from intently.core.example import Example
from intently.core.limits import MAX_QUERY_TERMS, POOL_SIZE
from intently.core.pool import Kept, Pool, Ranking, Remembered
from intently.core.query import VECTOR, Stage
from intently.core.vocabulary import Vocabulary
from intently.core.words import Text, stems_of
from intently.retrieval.corpora.by_concept import odds_in, rough_with_concept, with_concept
from intently.retrieval.corpora.choice import Choice, Chosen
from intently.retrieval.corpora.corpus import Corpus
from intently.retrieval.corpora.filters import Condition
from intently.retrieval.scoring.field import Field, best_among, is_few
from intently.retrieval.scoring.judges import ByCosine, ByExamples, ByText, Fused, Judge, Sight
from intently.retrieval.scoring.scouting import Scout
from intently.retrieval.words.bm25 import TextQuery
from intently.retrieval.words.syntax import Parsed
from intently.retrieval.words.terms import exact_forms, terms_of
from intently.retrieval.words.thesaurus import Thesaurus
from intently.store.derived.analysis import runs_of
from intently.store.model import Model

_SAMPLE_SIZE = 500
_OTHER_SENSE = 20.0  # what lying among those that were not chosen takes from a hope
_LOOKED_AT = 6  # by their codes, for each of the nearest that is wanted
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
    only: Choice | None = None  # the senses whose members alone may match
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
        self._is_scouted = snapshot.is_large and not is_few(is_judged)
        self._chosen = request.only and Chosen(snapshot, request.only, self._is_scouted)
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
        return self._steered(self._judge.scout()).field(self.is_eligible, _SURVEYED)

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

    @property
    def is_large(self) -> bool:
        return self.snapshot.is_large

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
        return Remembered(self.field.candidates, self._known).of(candidates, self._verdicts)

    def word_scores(self, candidates: Ints) -> Ranking:
        return self._by_text(candidates)

    def similarity(self, candidates: Ints) -> Ranking:
        return ByCosine(self._sight, self.request.parsed.words)(candidates)

    def resemblance(self, examples: Floats, vectors: Floats) -> Floats:
        return self._sight.resemblance(examples, vectors)

    def matches(self) -> Ints:
        return self.matching.candidates

    @cached_property
    def matching(self) -> Field:
        """In a large index, a pool's worth of the best, and some that stand for all further ones."""
        matching = self.field.candidates[self._known.order()[: np.count_nonzero(self._known.matches)]]
        every = self.field.part(matching[firsts_of(self.snapshot.candidates.groups[matching])])
        return every if self.is_whole else every.thinned(POOL_SIZE, _DEEP_MATCHES)

    def nearest(self, vectors: Floats, count: int, least_evidence: float) -> Ints:
        def able(candidates: Ints) -> Ints:
            is_able = self.first_stage(candidates).evidence >= least_evidence
            return candidates[is_able & self.has_picture(candidates)]

        found = able(self.field.candidates)
        if not self.is_whole:
            rough, depth = self.snapshot.roughly_nearest(vectors), min(_LOOKED_AT * count, limits.SHORTLIST)
            near = able(np.sort(best_among(rough, self.is_eligible, depth)))
            found = near if len(near) >= 2 * count else distinct(near, found[highest(rough[found], depth)])
        return found[best_first(self.snapshot.cosines(vectors, found), count)]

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
        """The judge learns from a field that no filter, sense or concept has shaped."""
        if not self._is_scouted or self.request.stage is Stage.EVERYTHING:
            self._judge.learn(Field.whole(is_judged))
            return Field.whole(self.is_eligible)
        self._judge.learn(field := (scout := self._judge.scout()).field(is_judged))
        steered = self._steered(scout)
        is_same = steered is scout and np.array_equal(is_judged, self.is_eligible)
        return field if is_same else steered.field(self.is_eligible)

    def _steered(self, scout: Scout) -> Scout:
        if self.request.concept:
            odds = odds_in(self.snapshot, self.request.concept)
            scout = replace(scout, hopes=rough_with_concept(scout.hopes, odds, self._is_wordless))
        if self._chosen:
            hopes = scout.hopes + _OTHER_SENSE * self._chosen.leaning()
            hopes[self._chosen.members] = np.inf
            scout = replace(scout, hopes=hopes)
        return scout

    @property
    def _is_wordless(self) -> bool:
        return not (self.request.parsed.words or self.request.examples)

    def _first_stage(self, candidates: Ints) -> Ranking:
        return self._judge(candidates)

    def _verdicts(self, candidates: Ints) -> Ranking:
        ranking = self._first_stage(candidates)
        if self.request.concept:
            odds = odds_in(self.snapshot, self.request.concept)[candidates]
            ranking = with_concept(ranking, odds, self._is_wordless)
        if not self._chosen:
            return ranking
        is_chosen = self._chosen.among(candidates, ranking.matches)
        return Ranking(ranking.scores, np.where(is_chosen, ranking.evidence, -np.inf))
