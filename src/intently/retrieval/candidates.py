"""From places to candidates, and from candidates to results.

A candidate is a picture under one of the owner's keys, or under none. A result is a key, for which its best
picture stands, or else a picture.
"""

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.store.derived import Revision
from intently.store.words import Words


class Candidates:
    """One revision's candidates, numbered in the order of their first places."""

    def __init__(self, revision: Revision[Words]) -> None:
        self.places = revision.places
        listed = np.flatnonzero(self.places["is_listed"])
        pictures, keys = self.places["picture"][listed], self.places["key"][listed]
        # A place that awaits its picture is a picture of its own.
        _, subjects = np.unique(
            np.where(pictures, pictures, -self.places["row"][listed]), return_inverse=True
        )
        # A bare file goes with a row that shows the same picture, so that the picture is not listed twice.
        key_of_subject = np.zeros(len(listed), np.int64)
        key_of_subject[subjects[keys != 0][::-1]] = keys[keys != 0][::-1]
        keys = np.where(keys, keys, key_of_subject[subjects])
        _, groups = np.unique(np.where(keys, keys, -1 - subjects), return_inverse=True)
        _, first, numbers = np.unique(groups * len(listed) + subjects, return_index=True, return_inverse=True)
        in_order = np.argsort(first)
        first = first[in_order]

        self._listed: Ints = listed
        self._of_listed: Ints = np.argsort(in_order)[numbers]
        self.of_place: Ints = np.full(len(self.places), -1)  # for one that is not listed
        self.of_place[listed] = self._of_listed
        self.pictures: Ints = pictures[first]
        self.groups: Ints = groups[first]  # candidates of one group make one result
        slot_of_picture = np.zeros(max(revision.slots.max(initial=0), pictures.max(initial=0)) + 1, np.int64)
        slot_of_picture[revision.slots] = np.arange(len(revision.slots))
        self.slots: Ints = slot_of_picture[self.pictures]  # meaningless where there is no picture

    def __len__(self) -> int:
        return len(self.pictures)

    def best(self, by_place: Floats) -> Floats:
        """Each candidate's highest value among its places, or 0."""
        values, highest = by_place[self._listed], np.zeros(len(self), by_place.dtype)
        some = np.flatnonzero(values)
        np.maximum.at(highest, self._of_listed[some], values[some])
        return highest

    def any(self, by_place: Mask) -> Mask:
        found = np.zeros(len(self), bool)
        found[self._of_listed[by_place[self._listed]]] = True
        return found

    def at_places(self, by_candidate: Mask) -> Mask:
        """Which places belong to the chosen candidates."""
        return np.append(by_candidate, False)[self.of_place]

    def with_their_groups(self, chosen: Mask | Ints) -> Mask:
        return self._in_groups(self.groups[chosen])

    def places_of(self, groups: Ints) -> tuple[Ints, Ints]:
        """The places in these groups, and the candidate of each."""
        return self.own_places(self._in_groups(groups))

    def own_places(self, candidates: Ints | Mask) -> tuple[Ints, Ints]:
        """The places of these candidates, and the candidate of each."""
        inside = self.mask(candidates)[self._of_listed]
        return self._listed[inside], self._of_listed[inside]

    def mask(self, candidates: Ints | Mask) -> Mask:
        is_chosen = np.zeros(len(self), bool)
        is_chosen[candidates] = True
        return is_chosen

    def _in_groups(self, groups: Ints) -> Mask:
        return self.mask(groups)[self.groups]  # there are no more groups than candidates
