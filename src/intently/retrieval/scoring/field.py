"""The candidates that a search judges. In a large index, the most promising, and samples of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intently.core import limits
from intently.core.arrays import Floats, Ints, Mask, distinct, positions_among

_BAR_STEP, _SAMPLE_STEP = 97, 89  # primes, so that no regular pattern in a table is sampled in step
_SPARE = 1.5


@dataclass(frozen=True, slots=True)
class Field:
    candidates: Ints
    weights: Floats  # how many each stands for, itself included

    @classmethod
    def whole(cls, among: Mask) -> "Field":
        candidates = np.flatnonzero(among)
        return cls(candidates, np.ones(len(candidates)))

    @classmethod
    def around(cls, promising: Sequence[Ints], among: Mask, strata: Sequence[Mask], size: int) -> "Field":
        """With a sample of each stratum, less those before it, so that rare kinds are counted well."""
        chosen, rest = [distinct(*promising)], among.copy()
        weights = [np.ones(len(chosen[0]))]
        rest[chosen[0]] = False
        for stratum in [*strata, among]:
            inside = stratum & rest
            if count := int(np.count_nonzero(inside)):
                chosen.append(sample := _sample(inside, count, size))
                weights.append(np.full(len(sample), count / len(sample)))
                rest &= ~inside
        order = np.argsort(candidates := np.concatenate(chosen))
        return cls(candidates[order], np.concatenate(weights)[order])

    @property
    def size(self) -> int:
        """How many it stands for."""
        return round(float(self.weights.sum()))

    @property
    def is_estimate(self) -> bool:
        return bool((self.weights > 1).any())

    def count_groups(self, groups: Ints) -> int:
        """The share of distinct groups among its own is taken to hold for those that they stand for."""
        return round(self.size * len(distinct(groups[self.candidates])) / max(len(self.candidates), 1))

    def thinned(self, whole: int, most: int) -> "Field":
        """Keep its first ones, and at `most` so many of the rest, evenly among all that those stand for."""
        if len(further := self.candidates[whole:]) <= most:
            return self
        depths = self.weights[whole:].cumsum()
        at, times = np.unique(
            depths.searchsorted((np.arange(most) + 0.5) * depths[-1] / most), return_counts=True
        )
        weights = np.append(self.weights[:whole], times * depths[-1] / most)
        return Field(np.append(self.candidates[:whole], further[at]), weights)

    def part(self, candidates: Ints) -> "Field":
        """Those that it lacks stand for themselves alone."""
        at = positions_among(candidates, np.append(self.candidates, -1))
        return Field(candidates, np.append(self.weights, 1)[at])


def is_few(among: Mask) -> bool:
    """Whether judging all costs about as little as choosing some would."""
    return bool(np.count_nonzero(among) <= 2 * limits.SHORTLIST)


def best_among(hopes: Floats, among: Mask, count: int) -> Ints:
    """The `count` with the highest hopes, the first of equals. A sample's bar spares a partition of all."""
    for about in (_SPARE * count + 4 * _BAR_STEP, 10 * count, len(among)):
        if len(able := np.flatnonzero(among & (hopes >= bar_of(hopes, among, about)))) >= count:
            break
    if len(able) <= count:
        return able
    least = np.partition(own := hopes[able], -count)[-count]
    return np.concatenate([able[own > least], able[own == least]])[:count]


def bar_of(hopes: Floats, among: Mask, count: float) -> float:
    """The hope that about `count` of them reach."""
    sample, rank = hopes[::_BAR_STEP][among[::_BAR_STEP]], int(count / _BAR_STEP) + 1
    return float(np.partition(sample, -rank)[-rank]) if rank < len(sample) else -np.inf


def _sample(among: Mask, count: int, size: int) -> Ints:
    """Evenly spaced, of the `count` that the mask has."""
    step = _SAMPLE_STEP if count > 2 * size * _SAMPLE_STEP else 1
    found = np.flatnonzero(among[::step]) * step
    found = found if len(found) else np.flatnonzero(among)
    return found if len(found) <= size else found[(2 * np.arange(size) + 1) * len(found) // (2 * size)]
