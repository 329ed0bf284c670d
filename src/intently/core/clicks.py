"""What one query's visitors chose, as methods read it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from intently.core.arrays import Floats, Ints, firsts_of, positions_among


@dataclass(frozen=True, slots=True)
class Counts:
    """Sums over clients, for each of some items. A client counts once, and less the longer ago it came."""

    shown: Floats  # impressions
    examined: Floats  # the same, each by the chance that its position is looked at
    depth: Floats  # the same again, each times the logarithm of its position
    clicked: Floats  # the clicks on those impressions
    chosen: Floats  # the same, with more for carts and purchases
    corrected: Floats  # the same, each over the chance that its position is looked at (M23)
    unplaced: Floats  # clicks from logs that do not say what was shown. They are in `corrected` too

    def __getitem__(self, chosen: Ints) -> "Counts":
        """The position -1 gives zeros."""
        return Counts(*(np.append(column, 0)[chosen] for column in self.columns()))

    def columns(self) -> list[Floats]:
        return [getattr(self, each.name) for each in fields(self)]

    def summed(self, into: Ints, count: int) -> "Counts":
        return Counts(*(np.bincount(into, column, count).astype(float) for column in self.columns()))


@dataclass(frozen=True, eq=False)
class Clicks:
    """Methods get these with a collection's candidates as the items, one for each result."""

    items: Ints
    counts: Counts
    choosers: Ints  # for each click, the client's number
    choices: Ints  # and where in `items` its item is
    groups: Ints | None = None  # by candidate, a number that the pictures of one product share

    def __bool__(self) -> bool:
        return bool(len(self.choices))

    def positions(self, candidates: Ints) -> Ints:
        """Where in `items` each candidate's result is, or -1."""
        return positions_among(self._groups_of(candidates), self._groups_of(self.items))

    def of(self, candidates: Ints) -> Counts:
        return self.counts[self.positions(candidates)]

    def among(self, candidates: Ints, groups: Ints | None = None) -> "Clicks":
        """With each item replaced by a candidate, or dropped for -1. Those of one result are added up."""
        kept = np.flatnonzero(candidates != -1)
        results = candidates[kept] if groups is None else groups[candidates[kept]]
        _, firsts, into = np.unique(results, return_index=True, return_inverse=True)
        moved = np.full(len(candidates), -1)
        moved[kept] = into
        choosers, choices = self.choosers, moved[self.choices]
        once = firsts_of(choosers * (len(firsts) + 1) + choices + 1)
        once = once[choices[once] >= 0]
        counts = self.counts[kept].summed(into, len(firsts))
        return Clicks(candidates[kept][firsts], counts, choosers[once], choices[once], groups)

    def weighted(self, weight: float) -> "Clicks":
        return replace(self, counts=Counts(*(weight * column for column in self.counts.columns())))

    @classmethod
    def joined(cls, parts: Sequence["Clicks"]) -> "Clicks":
        """Several queries' clicks together. An item that they share is listed again, until `among`."""
        starts = np.cumsum([0, *(len(part.items) for part in parts)])
        return cls(
            np.concatenate([part.items for part in parts]),
            Counts(*map(np.concatenate, zip(*(part.counts.columns() for part in parts), strict=True))),
            np.concatenate([part.choosers * len(parts) + number for number, part in enumerate(parts)]),
            np.concatenate([part.choices + start for part, start in zip(parts, starts, strict=False)]),
        )

    def _groups_of(self, candidates: Ints) -> Ints:
        return candidates if self.groups is None else self.groups[candidates]
