"""The pool that a method re-ranks, and the ranking that it returns."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Floats, Ints, Mask, looked_up
from intently.core.memo import Recent
from intently.core.query import VECTOR
from intently.core.region import Points
from intently.core.vocabulary import Vocabulary
from intently.core.words import Text, WordTable

Kept = dict[str, NDArray[Any]]
Computed = TypeVar("Computed")

_MOST_COMPUTED = 200


class Collection(Protocol):
    """Where one query's candidates come from. It knows them by numbers of its own choosing."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def is_large(self) -> bool:
        """Whether its first stage is approximate, and has taken much of a search's time."""

    def text_vector(self, text: str) -> Floats: ...

    def stems(self, text: str) -> set[str]:
        """The stems by which `texts` would hold these words."""

    def features(self, family: str, candidates: Ints) -> Floats:
        """A row for each candidate: zeros for one whose picture has not been read."""

    def spread(self, family: str) -> Floats:
        """The standard deviation of each of a family's dimensions over the collection."""

    def has_picture(self, candidates: Ints) -> Mask: ...

    def texts(self, candidates: Ints) -> list[Text]: ...

    def first_stage(self, candidates: Ints) -> "Ranking":
        """The scores and verdicts by which the pool was chosen."""

    def word_scores(self, candidates: Ints) -> "Ranking":
        """BM25F scores for the query. A candidate matches if its text has every word."""

    def similarity(self, candidates: Ints) -> "Ranking":
        """Cosines to the query's words. A candidate matches if the model takes them to describe it."""

    def resemblance(self, examples: Floats, vectors: Floats) -> Floats:
        """For each of the vectors, the log-odds that it shows the same kind of thing as some example."""

    def matches(self) -> Ints:
        """The first stage's matches at all depths, best first, with one candidate for each result."""

    def nearest(self, vectors: Floats, count: int, least_evidence: float) -> Ints:
        """Of the candidates with that much first-stage evidence, the nearest to any vector, in order."""

    def allows(self, candidates: Ints) -> Mask:
        """Which of them may be shown. Clicks also tell of those that filters or a caller's list leave out."""

    def sample(self) -> Ints:
        """Candidates from all over the collection, whatever the query."""

    def pool_for(self, words: str, filtered: bool = True) -> "Pool":
        """The pool of other words, with or without this query's filters. Candidates keep their numbers."""

    def kept(self, name: str, make: Callable[[], Kept]) -> Kept:
        """What `make` returns, stored under a name for as long as the collection stays the same."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """A score and a verdict for each candidate. Matches are shown before the rest, whatever their scores."""

    scores: Floats
    evidence: Floats  # the log-odds that it matches
    pool: "Pool | None" = None  # the candidates, if they are not those that the method was given
    added_words: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # for the searcher, such as that a method fell back on another
    # If an object was looked for: by candidate, the corners of where it was found, as shares of the size.
    outlines: Mapping[int, Points] | None = None
    is_closed: bool = False  # nothing outside its pool matches any longer

    @property
    def matches(self) -> Mask:
        return self.evidence >= 0

    def __getitem__(self, chosen: Ints) -> "Ranking":
        return Ranking(self.scores[chosen], self.evidence[chosen])

    def order(self, depth: int | None = None) -> Ints:
        """The positions of the best `depth` candidates, best first. Ties keep their order."""
        falling = self.falling_scores()
        chosen = np.arange(len(falling))
        if depth and depth < len(falling):
            chosen = np.flatnonzero(falling >= np.partition(falling, -depth)[-depth])
        return chosen[np.argsort(-falling[chosen], kind="stable")][:depth]

    def falling_scores(self) -> Floats:
        """The scores, with those of weak candidates lowered, if need be, to lie below every match."""
        scores, matches = self.scores.astype(np.float64), self.matches
        overlap = scores[~matches].max(initial=-np.inf) - scores[matches].min(initial=np.inf)
        return scores if overlap < 0 else scores - (overlap + 1e-6) * ~matches


@dataclass(frozen=True, slots=True)
class Remembered:
    """The ranking of some candidates, which are in ascending order."""

    candidates: Ints
    ranking: Ranking

    def of(self, wanted: Ints, judge: Callable[[Ints], Ranking]) -> Ranking:
        """`judge` is asked about those that it lacks."""
        if wanted is self.candidates:
            return self.ranking
        at, is_known = looked_up(wanted, self.candidates)
        if is_known.all():
            return self.ranking[at]
        (scores, evidence), known, new = (
            np.empty((2, len(at))),
            self.ranking[at[is_known]],
            judge(wanted[~is_known]),
        )
        scores[is_known], scores[~is_known] = known.scores, new.scores
        evidence[is_known], evidence[~is_known] = known.evidence, new.evidence
        return Ranking(scores, evidence)


def by_rule(matches: Mask) -> Floats:
    """The evidence of verdicts that leave no doubt."""
    return np.where(matches, np.inf, -np.inf)


class Pool:
    """Candidates in first-stage order. What methods ask of it is computed once."""

    def __init__(self, collection: Collection, candidates: Ints) -> None:
        self.collection, self.candidates = collection, candidates
        self.prior = collection.first_stage(candidates)
        self._computed = Recent[Hashable, Any](_MOST_COMPUTED)

    def __len__(self) -> int:
        return len(self.candidates)

    def once(self, compute: Callable[..., Computed], *arguments: Hashable) -> Computed:
        """Return `compute(pool, *arguments)`, which is kept as long as the pool is."""
        computed: Computed = self._computed.get((compute, *arguments), lambda: compute(self, *arguments))
        return computed

    def features(self, family: str) -> Floats:
        return self.once(_features, family)

    @property
    def vectors(self) -> Floats:
        return self.features(VECTOR)

    @cached_property
    def has_picture(self) -> Mask:
        return self.collection.has_picture(self.candidates)

    @cached_property
    def words(self) -> WordTable:
        return WordTable(self.collection.texts(self.candidates))

    @cached_property
    def background(self) -> WordTable:
        """The words of the collection at large."""
        return WordTable(self.collection.texts(self.collection.sample()))

    def lacking(self, others: Ints) -> Ints:
        return others[~np.isin(others, self.candidates)]

    def widened(self, more: Ints) -> "Pool":
        """This pool, followed by those of `more` that it lacks."""
        new = self.lacking(more)
        return Pool(self.collection, np.concatenate([self.candidates, new])) if len(new) else self

    def unless(self, given: "Pool") -> "Pool | None":
        """What a ranking says of its pool. One that named the pool that keeps it would make a cycle."""
        return None if self is given else self


def _features(pool: Pool, family: str) -> Floats:
    return pool.collection.features(family, pool.candidates)
