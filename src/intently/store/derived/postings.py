"""Which places hold each word, as arrays. Tantivy hands places out one by one, too slowly for a common word.

Each edition that changes texts adds a segment, and small segments merge. What a segment says of a place
stands until a later edition has `written` that place.
"""

import hashlib
import uuid
from array import array
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Ints, Mask
from intently.store.derived.mapped import Mapped, write_mapped

_MOST_PENDING, _MOST_MERGED = 2_000_000, 16_000_000  # entries; they bound the writer's memory
_GROWTH = 4  # a segment is merged with the one before it, unless that is this many times larger


@lru_cache(maxsize=1 << 16)
def term_number(kind: str, token: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{kind} {token}".encode(errors="replace"), digest_size=7).digest())


class Segment:
    def __init__(self, path: Path) -> None:
        file = Mapped(path)
        self.name, self.edition = path.name, int(file.header)
        self.terms, self.starts, self.places = (file.arrays[name] for name in ("terms", "starts", "places"))

    def holders(self, term: int, written: Ints) -> Ints:
        """The places' positions, each as often as it holds the term."""
        at = int(self.terms.searchsorted(term))
        end = at + int(at < len(self.terms) and self.terms[at] == term)
        places = self.places[self.starts[at] : self.starts[end]].astype(np.intp)
        is_current = written.take(places) <= self.edition
        return places if is_current.all() else places[is_current]


class PostingsWriter:
    """`written` must be up to date for each place by the time that it is added."""

    def __init__(self, folder: Path, segments: Iterable[Segment], edition: int, written: Ints) -> None:
        self._folder, self._segments, self._edition, self._written = folder, list(segments), edition, written
        self._terms, self._places = array("q"), array("i")

    def add(self, place: int, terms: list[int]) -> None:
        self._terms.extend(terms)
        self._places.extend([place] * len(terms))
        if len(self._terms) >= _MOST_PENDING:
            self._flush()

    def finish(self, moved: Ints | None = None) -> list[Segment]:
        """`moved` gives each place's new position, if the table is being compacted."""
        self._flush()
        if moved is None:
            return self._segments
        return [self._write(terms, moved[places]) for terms, places in map(self._current, self._segments)]

    def erase(self) -> None:
        """Write anew the segments that say anything which no longer stands."""
        self._flush()
        self._segments = [
            each if self._is_current(each).all() else self._write(*self._current(each))
            for each in self._segments
        ]

    def _flush(self) -> None:
        terms, places, segments = np.array(self._terms), np.array(self._places), self._segments
        self._terms, self._places = array("q"), array("i")
        while segments and len(segments[-1].places) <= min(_GROWTH * len(terms), _MOST_MERGED - len(terms)):
            earlier_terms, earlier_places = self._current(segments.pop())
            terms, places = np.append(earlier_terms, terms), np.append(earlier_places, places)
        if len(terms):
            segments.append(self._write(terms, places))

    def _is_current(self, segment: Segment) -> Mask:
        return (self._written <= segment.edition).take(segment.places)

    def _current(self, segment: Segment) -> tuple[Ints, Ints]:
        is_current = self._is_current(segment)
        return np.repeat(segment.terms, np.diff(segment.starts))[is_current], segment.places[is_current]

    def _write(self, terms: Ints, places: NDArray[np.integer]) -> Segment:
        order = np.argsort(terms, kind="stable")
        terms = terms[order]
        starts = np.flatnonzero(np.diff(terms, prepend=-1, append=-2))
        arrays = {"terms": terms[starts[:-1]], "starts": starts, "places": places[order].astype(np.int32)}
        write_mapped(path := self._folder / f"postings-{uuid.uuid4().hex}", self._edition, arrays)
        return Segment(path)
