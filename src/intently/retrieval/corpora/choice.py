"""Narrowing a search to the senses that were chosen."""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, evenly
from intently.core.query import VECTOR
from intently.retrieval.corpora.corpus import Corpus

_WITNESSES = 400


@dataclass(frozen=True, slots=True)
class Choice:
    members: frozenset[int]
    others: frozenset[int]  # the members of the senses that were not chosen


class Chosen:
    """A large index's senses are made of some matches. With `extends`, any other joins its nearest member."""

    def __init__(self, corpus: Corpus, choice: Choice, extends: bool) -> None:
        self._corpus, every = corpus, corpus.candidates
        self.members = np.array(sorted(choice.members), np.int64)
        self._is_member = every.with_their_groups(every.mask(self.members))
        self._placed = np.array(sorted(choice.members | choice.others), np.int64)
        self._witnesses = evenly(self._placed[corpus.has_picture[self._placed]], _WITNESSES * extends)

    def among(self, candidates: Ints, matches: Mask) -> Mask:
        is_chosen = self._is_member[candidates]
        if len(self._witnesses):
            vectors = self._corpus.features(VECTOR, self._witnesses)
            is_open = matches & ~is_chosen & self._corpus.has_picture[candidates]
            is_open &= ~self._corpus.candidates.mask(self._placed)[candidates]
            nearest = self._corpus.of_vectors(
                lambda own: (own @ vectors.T).argmax(axis=1), candidates[is_open]
            )
            is_chosen[is_open] = self._is_member[self._witnesses[nearest.astype(np.intp)]]
        return is_chosen

    def leaning(self) -> Floats | float:
        """For every candidate, roughly: 0 among the chosen senses, and -1 among the others."""
        vectors, is_chosen = self._corpus.features(VECTOR, self._witnesses), self._is_member[self._witnesses]
        if is_chosen.all() or not is_chosen.any():
            return 0.0
        own = vectors[is_chosen].mean(axis=0)
        way = own - vectors[~is_chosen].mean(axis=0)
        leaning: Floats = np.minimum(self._corpus.rough_products(way, -float(own @ way)), 0) / max(
            way @ way, 1e-6
        )
        return leaning
