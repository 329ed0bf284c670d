"""BM25F over places (M1). A term scores as the best of its forms (M2)."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, positions_of
from intently.core.items import CAPTIONS, TEXT_WEIGHTS
from intently.retrieval.terms import Term
from intently.store.analysis import Tokens
from intently.store.derived import Revision
from intently.store.words import Words

_K1, _B = 1.2, 0.75
_TITLES = {"alt": 1.0, "page": 0.7}  # a page's title speaks of more than one picture


@dataclass(frozen=True, slots=True)
class TextEvidence:
    """What each place's text says of a query."""

    scores: Floats
    coverage: Floats  # the share of the query that it holds, each term weighing as much as it is rare
    terms_held: Floats  # in any form
    is_complete: Mask  # holds every term
    codes: float  # the share of the terms that are codes
    synonyms: dict[str, list[str]]  # those that some text holds


class Bm25:
    """Counts come from the word index and statistics from the listed places, so removals leave no trace."""

    def __init__(self, revision: Revision[Words]) -> None:
        self._revision = revision
        self.rows = np.ascontiguousarray(revision.places["row"])
        self._is_listed, self._lengths = revision.places["is_listed"], revision.places["lengths"]
        self.lengths: Floats = self._lengths.sum(axis=1, dtype=np.float32)
        self.caption_lengths: Floats = self._lengths[:, [kind in CAPTIONS for kind in TEXT_WEIGHTS]].sum(
            axis=1, dtype=np.float32
        )
        listed = self._lengths[self._is_listed]
        self._count = len(listed)
        is_used = listed.any(axis=0) | (np.arange(len(TEXT_WEIGHTS)) == 0)
        self._kinds = [(column, *kind) for column, kind in enumerate(TEXT_WEIGHTS.items()) if is_used[column]]
        # Averaged where the kind occurs, or a rare kind of text would always count as very long.
        self._mean_lengths = np.maximum(listed.sum(axis=0), 1) / np.maximum(
            np.count_nonzero(listed, axis=0), 1
        )

    def holds(self, term: Term) -> Mask:
        found = np.zeros(len(self.rows), bool)
        for form in term:
            found[self._frequencies(form.tokens)[0]] = True
        return found

    def evidence(self, terms: list[Term]) -> TextEvidence:
        scores, coverage, terms_held = np.zeros((3, len(self.rows)), np.float32)
        synonyms: dict[str, list[str]] = defaultdict(list)
        total_rarity = 0.0
        for term in terms:
            strength, weight = np.zeros((2, len(self.rows)), np.float32)
            for form in term:
                places, frequency = self._frequencies(form.tokens)
                strength[places] = np.maximum(strength[places], form.weight * frequency / (_K1 + frequency))
                weight[places] = np.maximum(weight[places], form.weight)
                if form.synonym and len(places) and form.synonym[1] not in synonyms[form.synonym[0]]:
                    synonyms[form.synonym[0]].append(form.synonym[1])
            # The forms share one rarity, so that a rare synonym never outranks the word itself.
            held = np.flatnonzero(weight)
            rarity = float(np.log1p((self._count - len(held) + 0.5) / (len(held) + 0.5)))
            scores[held] += rarity * strength[held]
            coverage[held] += rarity * np.sqrt(weight[held])  # fusion squares it
            terms_held[held] += 1
            total_rarity += rarity
        count = max(len(terms), 1)
        codes = sum(term[0].is_code for term in terms) / count
        coverage /= total_rarity or 1
        return TextEvidence(scores, coverage, terms_held, terms_held >= count, codes, dict(synonyms))

    def titling(self, terms: list[Term]) -> Floats:
        """For each place, the share of its alt text or its page's title that the whole query makes up."""
        shares = np.zeros(len(self.rows), np.float32)
        for column, kind, _ in self._kinds:
            if kind in _TITLES and terms:
                holds_all = np.ones(len(self.rows), bool)
                for term in terms:
                    holds = np.zeros(len(self.rows), bool)
                    for form in (form for form in term if not form.synonym):
                        holds[
                            positions_of(self._revision.words.occurrences(form.tokens, kind), self.rows)
                        ] = True
                    holds_all &= holds
                share = np.minimum(len(terms) / np.maximum(self._lengths[:, column], 1), 1)
                shares = np.maximum(shares, holds_all * _TITLES[kind] * share, dtype=np.float32)
        return shares

    def _frequencies(self, tokens: Tokens) -> tuple[Ints, Floats]:
        """The places that hold the tokens, and their weighted, length-normalised count in each."""
        places, shares = [], []
        for column, kind, weight in self._kinds:
            rows = self._revision.words.occurrences(tokens, kind)
            # The word index may be a little ahead of the table of places.
            at = positions_of(rows, self.rows)
            at = at[self._is_listed[at]]
            places.append(at)
            shares.append(weight / (1 - _B + _B * self._lengths[at, column] / self._mean_lengths[column]))
        distinct, which = np.unique(np.concatenate(places), return_inverse=True)
        return distinct, np.bincount(which, np.concatenate(shares)).astype(np.float32)
