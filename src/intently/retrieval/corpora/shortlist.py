"""A caller's own results as a small corpus, so that every method serves them as it does an index."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.pool import Kept
from intently.core.query import VECTOR
from intently.ingest.callers.outside import Outsider
from intently.retrieval.corpora.corpus import Corpus
from intently.retrieval.corpora.filters import Condition
from intently.retrieval.corpora.snapshot import Snapshot
from intently.store.derived.places import new_places, put_lengths, put_links, regroup
from intently.store.derived.publishing import Revision
from intently.store.derived.words import Texts, WordList


@dataclass(frozen=True, slots=True)
class Entry:
    """A picture of one of the caller's candidates, with a text about it."""

    position: int  # in the caller's list
    picture: int | Outsider  # the number is a row in the index
    texts: Texts
    is_listed: bool = True  # or it is no result, and only there for what its clicks say of its look-alikes


class Shortlist(Corpus):
    """Each entry is a place, and each of the caller's candidates a key, for which its best picture stands."""

    def __init__(self, snapshot: Snapshot, entries: Sequence[Entry]) -> None:
        self._snapshot, self._entries, self._kept = snapshot, entries, dict[str, Kept]()
        self.pictures = list(dict.fromkeys(entry.picture for entry in entries))
        numbers = {picture: number for number, picture in enumerate(self.pictures, 1)}
        words = WordList([entry.texts for entry in entries])
        places = new_places(at := np.arange(len(entries)))
        links = [
            (row, numbers[each.picture], each.position + 1, True, False)
            for row, each in enumerate(entries, 1)
        ]
        put_links(places, at, links)
        put_lengths(places, at, words.lengths)
        regroup(places, at, at[:0])
        slots = np.arange(1, len(numbers) + 1)
        vectors = self.picture_features(VECTOR, slots.tolist())
        super().__init__(Revision(0, places, slots, vectors, words, None))
        self.positions: Ints = np.array([entry.position for entry in entries])  # in the caller's list

    def allowed_places(self, conditions: Iterable[Condition]) -> Mask:
        return np.array([entry.is_listed for entry in self._entries])

    def picture_features(self, family: str, pictures: list[int]) -> Floats:
        chosen = [self.pictures[number - 1] for number in pictures]
        rows = [each for each in chosen if isinstance(each, int)]
        stored = iter(self._snapshot.picture_features(family, rows) if rows else ())
        return np.array([next(stored) if isinstance(each, int) else each.features(family) for each in chosen])

    def place_texts(self, rows: list[int]) -> Mapping[int, Texts]:
        return {row: self._entries[row - 1].texts for row in rows}

    def kept(self, name: str, make: Callable[[], Kept]) -> Kept:
        if name not in self._kept:
            self._kept[name] = make()
        return self._kept[name]
