"""The pool that a method re-ranks, and the ranking that it returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.query import VECTOR

MATCHING_COSINE = 0.75  # from here on, a picture matches an example


class Collection(Protocol):
    """Where one query's candidates come from. It knows them by numbers of its own choosing."""

    def features(self, family: str, candidates: Ints) -> Floats:
        """A row for each candidate: zeros for one whose picture has not been read."""

    def spread(self, family: str) -> Floats:
        """The standard deviation of each of a family's dimensions over the collection."""

    def has_picture(self, candidates: Ints) -> Mask: ...

    def word_scores(self, candidates: Ints) -> "Ranking":
        """BM25F scores for the query. A candidate matches if its text has every word."""

    def similarity(self, candidates: Ints) -> "Ranking":
        """Cosines to the query's words. A candidate matches if the model takes them to describe it."""

    def log_odds(self, candidates: Ints) -> Floats:
        """The model's log-odds that the words describe each candidate, where a match has 0 or more."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """A score and a verdict for each candidate. Matches are shown before the rest, whatever their scores."""

    scores: Floats
    matches: Mask

    def __getitem__(self, chosen: Ints) -> "Ranking":
        return Ranking(self.scores[chosen], self.matches[chosen])

    def order(self, depth: int | None = None) -> Ints:
        """The positions of the best `depth` candidates, best first. Ties keep their order."""
        falling = self.falling_scores()
        chosen = np.arange(len(falling))
        if depth and depth < len(falling):
            chosen = np.flatnonzero(falling >= np.partition(falling, -depth)[-depth])
        return chosen[np.argsort(-falling[chosen], kind="stable")][:depth]

    def falling_scores(self) -> Floats:
        """The scores, with those of weak candidates lowered, if need be, to lie below every match."""
        scores = self.scores.astype(np.float64)
        overlap = scores[~self.matches].max(initial=-np.inf) - scores[self.matches].min(initial=np.inf)
        return scores if overlap < 0 else scores - (overlap + 1e-6) * ~self.matches


class Pool:
    """Candidates in first-stage order. What methods ask of it is computed once."""

    def __init__(self, collection: Collection, candidates: Ints, prior: Ranking) -> None:
        self.collection, self.candidates, self.prior = collection, candidates, prior
        self._features: dict[str, Floats] = {}

    def __len__(self) -> int:
        return len(self.candidates)

    def features(self, family: str) -> Floats:
        if family not in self._features:
            self._features[family] = self.collection.features(family, self.candidates)
        return self._features[family]

    @property
    def vectors(self) -> Floats:
        return self.features(VECTOR)

    @cached_property
    def has_picture(self) -> Mask:
        return self.collection.has_picture(self.candidates)
