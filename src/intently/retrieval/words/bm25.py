"""BM25F over places (M1). A term scores as the best of its forms (M2)."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.items import CAPTIONS, TEXT_WEIGHTS
from intently.retrieval.words.terms import Form, Term
from intently.store.derived.publishing import Revision
from intently.store.derived.words import Words

_K1, _B = 1.2, 0.75
_TITLES = {"alt": 1.0, "page": 0.7}  # a page's title speaks of more than one picture
WHOLLY = 255  # the rough coverage of a text that holds the whole query

Occurrences = dict[str, Ints]  # by kind of text, as `Words` gives them


class Bm25:
    """Counts come from the word index and statistics from the listed places, so removals leave no trace."""

    def __init__(self, revision: Revision[Words]) -> None:
        self._words, self.places = revision.words, revision.places
        is_listed = self.places["is_listed"]
        self.size, self.count = len(is_listed), int(np.count_nonzero(is_listed))
        # Averaged where the kind occurs, or a rare kind of text would always count as very long.
        self.mean_lengths = {
            kind: float(lengths.sum()) / np.count_nonzero(lengths)
            for kind in TEXT_WEIGHTS
            if (lengths := self.places[kind] * is_listed).any()
        }

    @cached_property
    def lengths(self) -> Floats:
        """Of each place's texts together."""
        return sum((self.places[kind] for kind in self.mean_lengths), np.zeros(self.size, np.float32))

    def occurrences(self, form: Form) -> Occurrences:
        found = {kind: self._words.occurrences(form.tokens, kind) for kind in self.mean_lengths}
        return {kind: places for kind, places in found.items() if len(places)}

    def holds(self, term: Term) -> Mask:
        return self.holders(list(map(self.occurrences, term)))

    def holders(self, found: list[Occurrences]) -> Mask:
        holds = np.zeros(self.size, bool)
        for by_kind in found:
            for places in by_kind.values():
                holds[places] = True
        return holds


@dataclass(frozen=True, slots=True)
class TextEvidence:
    """What some places' texts say of a query."""

    scores: Floats
    coverage: Floats  # the share of the query that it holds, each term weighing as much as it is rare
    focus: Floats  # the share of the text that the query makes up
    is_complete: Mask  # holds every term, in any form
    lengths: Floats
    has_caption: Mask
    titling: Floats  # the share of its alt text or its page's title that the whole query makes up


class TextQuery:
    """A query's terms with all their occurrences, from which any places can be scored."""

    def __init__(self, bm25: Bm25, terms: list[Term]) -> None:
        self._bm25, self._terms, self._rarities = bm25, list[list[tuple[Form, Occurrences]]](), list[float]()
        self.codes = sum(term[0].is_code for term in terms) / max(len(terms), 1)  # their share of the terms
        self.is_held: Mask = np.zeros(bm25.size, bool)  # by place, whether it has any of the terms
        synonyms = defaultdict[str, dict[str, None]](dict)
        for term in terms:
            self._terms.append(found := [(form, each) for form in term if (each := bm25.occurrences(form))])
            self.is_held |= (holds := bm25.holders([each for _, each in found]))
            # The forms share one rarity, so that a rare synonym never outranks the word itself.
            held = np.count_nonzero(holds)
            self._rarities.append(float(np.log1p((bm25.count - held + 0.5) / (held + 0.5))))
            for word, synonym in (form.synonym for form, _ in found if form.synonym):
                synonyms[word][synonym] = None
        self.synonyms = {word: list(each) for word, each in synonyms.items()}  # those that some text holds

    def __len__(self) -> int:
        return len(self._terms)

    def at(self, places: Ints) -> TextEvidence:
        bm25, held = self._bm25, np.flatnonzero(self.is_held[places])
        scores, coverage, terms_held, titling = found = np.zeros((4, len(places)), np.float32)
        found[:, held] = self._scored(places[held])
        lengths, has_caption = bm25.lengths[places], np.zeros(len(places), bool)
        for kind in bm25.mean_lengths.keys() & CAPTIONS:
            has_caption |= bm25.places[kind][places] > 0
        focus, is_complete = (
            np.minimum(terms_held / np.maximum(lengths, 1), 1),
            terms_held >= max(len(self), 1),
        )
        return TextEvidence(scores, coverage, focus, is_complete, lengths, has_caption, titling)

    def spellings_at(self, places: Ints) -> list[tuple[str, Mask]]:
        """The words and synonyms that any text holds, and which of these places do."""
        return [
            (form.spelling, np.any([_counts(each, places) for each in by_kind.values()], axis=0))
            for term in self._terms
            for form, by_kind in term
        ]

    def rough_coverage(self) -> Ints:
        """For every place, up to `WHOLLY`. Bytes keep a pass over a million short."""
        coverage, total = np.zeros(self._bm25.size, np.uint8), sum(self._rarities)
        for term, rarity in zip(self._terms, self._rarities, strict=True):
            level = np.zeros_like(coverage)
            for form, by_kind in sorted(term, key=lambda pair: pair[0].weight):
                for places in by_kind.values():
                    level[places] = int(WHOLLY * rarity / total * form.weight**0.5)
            coverage += level
        return coverage

    def _scored(self, places: Ints) -> list[Floats]:
        means = self._bm25.mean_lengths
        lengths = {kind: self._bm25.places[kind][places] for kind in means}
        worths = {kind: TEXT_WEIGHTS[kind] / (1 - _B + _B * lengths[kind] / means[kind]) for kind in means}
        scores, coverage, terms_held, titling = np.zeros((4, len(places)), np.float32)
        in_title = {kind: np.zeros(len(places)) for kind in _TITLES.keys() & means}
        for term, rarity in zip(self._terms, self._rarities, strict=True):
            strength, weight = np.zeros((2, len(places)), np.float32)
            titled = {kind: np.zeros(len(places), bool) for kind in in_title}
            for form, by_kind in term:
                counts = {kind: _counts(each, places) for kind, each in by_kind.items()}
                frequency = np.sum([counts[kind] * worths[kind] for kind in counts], axis=0)
                strength = np.maximum(strength, form.weight * frequency / (_K1 + frequency))
                weight = np.maximum(weight, form.weight * (frequency > 0))
                for kind in () if form.synonym else titled.keys() & counts:
                    titled[kind] |= counts[kind] > 0
            scores += rarity * strength
            coverage += rarity * np.sqrt(weight)  # fusion squares it
            terms_held += weight > 0
            for kind, holds in titled.items():
                in_title[kind] += holds
        for kind, count in in_title.items():
            share = np.minimum(len(self) / np.maximum(lengths[kind], 1), 1)
            titling = np.maximum(titling, (count == len(self)) * _TITLES[kind] * share)
        return [scores, coverage / (sum(self._rarities) or 1), terms_held, titling]


def _counts(ascending: Ints, places: Ints) -> Ints:
    """How often each of the places occurs."""
    return ascending.searchsorted(places, "right") - ascending.searchsorted(places)
