"""The default grouping: a query's meanings, however many there are."""

import numpy as np

from intently.core.arrays import Ints, evenly, firsts_of
from intently.core.batches import batches
from intently.core.pool import Pool
from intently.core.query import Query
from intently.learning.clusters import linked, merged
from intently.ranking.auto.space import QuerySpace, looks_of
from intently.ranking.method import Grouper
from intently.ranking.parts.groups import largest_first, typical_first

MOST_SENSES = 12

_LANDMARKS = 400  # taken evenly from the matches at all depths, so that a low-ranked meaning is found too
_LARGE = 40
_LEAST_OVERLAP = 0.85
_LEAST_CONTRAST, _TELLING_CONTRAST = 6.0, 8.0
_LEAST_SPREAD = 0.02  # of the squared length of a meaning, so that two bursts of shots are not two senses


class Senses:
    """Finds groups that few paths in the query's space connect, and keeps those that differ enough."""

    def __init__(self, pool: Pool, most: int = _LANDMARKS) -> None:
        collection = self._collection = pool.collection
        matches = collection.matches()
        self.landmarks = evenly(matches[collection.has_picture(matches)], most)
        self._labels: Ints = np.zeros(len(self.landmarks), np.int64)
        self.space: QuerySpace | None = None
        if len(self.landmarks) > 2:
            self.space = QuerySpace(looks_of(Pool(collection, self.landmarks)))
            self._labels = _split(self.space, MOST_SENSES)
            if len(self.landmarks) < most == _LANDMARKS:  # a sample is too thin for finer kinds
                self._refine(self.space)

    def _refine(self, space: QuerySpace) -> None:
        """A space of its own can show kinds within a large group that the wider differences hid."""
        labels, sizes = self._labels, np.bincount(self._labels)
        for label in np.argsort(-sizes, kind="stable") if len(sizes) > 1 else ():
            if sizes[label] >= _LARGE and (room := MOST_SENSES - labels.max()) > 1:
                inside = np.flatnonzero(labels == label)
                parts = _split(QuerySpace(space.members[inside]), room)
                labels[inside[parts > 0]] = labels.max() + parts[parts > 0]

    def leaders(self) -> Ints:
        """The best of each sense, best first."""
        return self.landmarks[firsts_of(self._labels)]

    def labels(self, members: Ints) -> Ints:
        """The sense of each match: its own if it is a landmark, or else that of the nearest ones."""
        labels = np.zeros(len(members), np.int64)
        if self.space and self._labels.any():
            votes, is_landmark = (
                np.eye(self._labels.max() + 1)[self._labels],
                np.isin(members, self.landmarks),
            )
            labels[is_landmark] = self._labels
            for batch in batches(np.flatnonzero(~is_landmark)):
                looks = looks_of(Pool(self._collection, members[batch]))
                labels[batch] = self.space.place(looks).read(votes).argmax(axis=1)
        return labels


def _split(space: QuerySpace, most: int) -> Ints:
    meanings = space.members.meanings
    spread = _LEAST_SPREAD * float(np.vecdot(meanings, meanings).mean())
    labels = linked(space.overlaps, _LEAST_OVERLAP)
    labels = merged(meanings, labels, _LEAST_CONTRAST, spread, most)
    # Any few dozen pictures hold two or three odd ones, so it takes more to show any senses at all.
    telling = float(np.interp(len(labels), (8, 30), (_LEAST_CONTRAST, _TELLING_CONTRAST)))
    return labels * merged(meanings, labels, telling, spread, most).any()


def group(query: Query, pool: Pool, members: Ints) -> list[Ints]:
    labels = pool.once(Senses).labels(members)
    return [typical_first(each, pool.collection) for each in largest_first(members, labels)]


GROUPER = Grouper("auto", "the query's meanings, in a space fitted to it", group)
