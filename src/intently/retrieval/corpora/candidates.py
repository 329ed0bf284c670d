"""From places to candidates, and from candidates to results.

A candidate is a picture under one of the owner's keys, or under none. A result is a key, for which its best
picture stands, or else a picture. Both have the number of their first place, so an array with a value for
each place also serves for them, and most places need no looking up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Floats, Ints, Mask
from intently.store.derived.publishing import Revision
from intently.store.derived.words import Words


@dataclass(frozen=True, slots=True)
class Selection:
    """Some candidates with their places: first one of each, and then the others."""

    candidates: Ints
    places: Ints
    owners: Ints  # for each of those others, where its candidate is in this selection

    def best(self, by_place: Floats) -> Floats:
        """Each candidate's highest value among its places."""
        highest = by_place[: len(self.candidates)].copy()
        np.maximum.at(highest, self.owners, by_place[len(self.candidates) :])
        return highest

    def any(self, by_place: Mask) -> Mask:
        found = by_place[: len(self.candidates)].copy()
        found[self.owners[by_place[len(self.candidates) :]]] = True
        return found


class _Followers:
    """The places that have another as their first."""

    def __init__(self, firsts: Ints) -> None:
        self.is_first: Mask = firsts == np.arange(len(firsts))
        places = np.flatnonzero((firsts >= 0) & ~self.is_first)
        self.places: Ints = places[np.argsort(firsts[places], kind="stable")]
        self.firsts: Ints = firsts[self.places]

    def any(self, by_place: Mask) -> Mask:
        found = by_place & self.is_first
        found[self.firsts[by_place[self.places]]] = True
        return found

    def spread(self, by_first: Mask) -> Mask:
        found = by_first & self.is_first
        found[self.places] = by_first[self.firsts]
        return found

    def select(self, firsts: Ints) -> Selection:
        starts = self.firsts.searchsorted(firsts)
        counts = self.firsts.searchsorted(firsts, "right") - starts
        owners = np.repeat(np.arange(len(firsts)), counts)
        at = np.arange(len(owners)) + (starts - counts.cumsum() + counts)[owners]
        return Selection(firsts, np.append(firsts, self.places[at]), owners)


class Candidates:
    """One revision's. Its length is that of the table of places, and not every number is a candidate."""

    def __init__(self, revision: Revision[Words]) -> None:
        self.places, self._slots = revision.places, revision.slots
        self.of_place: Ints = self.places["candidate"]  # -1 for one that is not listed
        self.groups: Ints = self.places["group"]  # candidates of one group make one result
        self._own, self._grouped = _Followers(self.of_place), _Followers(self.groups)
        self.exists: Mask = self._own.is_first
        self.pictures: Ints = self.places["picture"] * self.exists

    def __len__(self) -> int:
        return len(self.exists)

    @cached_property
    def slots(self) -> Ints:
        """Meaningless where there is no picture."""
        slot_of = np.zeros(max(self._slots.max(initial=0), self.pictures.max(initial=0)) + 1, np.intp)
        slot_of[self._slots] = np.arange(len(self._slots))
        return slot_of.take(self.pictures)

    def select(self, candidates: Ints) -> Selection:
        return self._own.select(candidates)

    def best(self, by_place: NDArray[Any]) -> NDArray[Any]:
        """Each candidate's highest value among its places."""
        highest: NDArray[Any] = by_place * self.exists
        np.maximum.at(highest, self._own.firsts, by_place[self._own.places])
        return highest

    def any(self, by_place: Mask) -> Mask:
        return self._own.any(by_place)

    def at_places(self, by_candidate: Mask) -> Mask:
        """Which places belong to the chosen candidates."""
        return self._own.spread(by_candidate)

    def with_their_groups(self, chosen: Mask) -> Mask:
        return self._grouped.spread(self._grouped.any(chosen)) & self.exists

    @property
    def has_followers(self) -> bool:
        """Or every place is a result of its own."""
        return bool(len(self._grouped.places))

    def count_groups(self, chosen: Mask) -> int:
        return int(np.count_nonzero(self._grouped.any(chosen)))

    def places_of(self, groups: Ints) -> tuple[Ints, Ints]:
        """The places in these groups, and the candidate of each."""
        places = np.sort(self._grouped.select(np.unique(groups)).places)
        return places, self.of_place[places]

    def own_places(self, candidates: Ints) -> tuple[Ints, Ints]:
        """The places of these candidates, and the candidate of each."""
        places = np.sort(self.select(np.unique(candidates[self.exists[candidates]])).places)
        return places, self.of_place[places]

    def mask(self, candidates: Ints) -> Mask:
        is_chosen = np.zeros(len(self), bool)
        is_chosen[candidates] = True
        return is_chosen
