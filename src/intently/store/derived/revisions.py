"""Reading the derived files. The file `revision` names the others."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from intently.core.arrays import Floats, Ints
from intently.encoding.encoder import Space
from intently.store.derived.codes import Codes
from intently.store.derived.layers import read_layers
from intently.store.derived.mapped import DAMAGE, Mapped
from intently.store.derived.measures import TABLE, Measures
from intently.store.derived.places import Places
from intently.store.derived.postings import Segment
from intently.store.derived.vectors import look_sound, read_vectors
from intently.store.derived.words import WordReader, Words

TOP = "revision"
LAYOUT = 5  # raise it when these files or the analysis of text change, so that they are rebuilt
# By layout, what its header leaves unsaid. An earlier one is read until the next write, as snapshots need.
_UNSAID = {3: {"space": None, "vectors": "vectors.f32", "words": {0: "words"}}, LAYOUT: {}}
_WATCH_SHARE = 0.02  # of the time, at most, however many files and searches there are

AnyWords = TypeVar("AnyWords", bound=Words, covariant=True)
Stamp = tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class Revision(Generic[AnyWords]):
    """What searches read, as of one point in the change log."""

    number: int
    places: Places
    slots: Ints  # the picture of each row of `vectors`
    vectors: Floats
    words: AnyWords
    codes: Codes | None  # only if there are many vectors


@dataclass(frozen=True, slots=True)
class Published(Revision[WordReader]):
    measures: Measures
    space: Space | None  # of its vectors
    layout: int
    base: str
    vectors_name: str


class Revisions:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._top_seen: Stamp | None = None
        self._files_seen, self._watch_at = set[Stamp | None](), 0.0

    def stamp(self) -> Stamp | None:
        """Changes whenever a new revision is published."""
        return _stamp(self._folder / TOP)

    def newest(self, held: Published | None) -> Published | None:
        """As `read`, but the one from the last call while it is the newest, and its files are sound.

        To use a mapped file that was cut short would kill the process, so the files are watched.
        """
        top, files = self.stamp(), self._files_seen
        is_held = held is not None and top == self._top_seen
        if (now := time.monotonic()) >= self._watch_at or not is_held:
            files = set(_stamps_in(self._folder))
            self._watch_at = now + (time.monotonic() - now) / _WATCH_SHARE
        if is_held and files == self._files_seen:
            return held
        found, self._top_seen, self._files_seen = self.read(), top, files
        return held if is_held and found else found  # a writer changes some files in place

    def read(self) -> Published | None:
        """The newest finished revision, unless its files are missing, damaged, or of an unknown layout."""
        stamp = self.stamp()
        try:
            return self.opened()
        except BaseException as error:
            if not (isinstance(error, DAMAGE) or type(error).__name__ == "PanicException"):  # tantivy's
                raise
        return None if stamp == self.stamp() else self.read()  # a writer took its files away just then

    def opened(self) -> Published | None:
        """The same, but damage raises some error."""
        folder, top = self._folder, Mapped(self._folder / TOP)
        if top.header["layout"] not in _UNSAID:
            return None
        said = _UNSAID[top.header["layout"]] | top.header
        slots = (places := read_layers(top)).pop("slots")
        vectors = read_vectors(folder / said["vectors"], len(slots), said["dimensions"])
        if not look_sound(vectors, slots):
            raise ValueError("the vectors are damaged")
        parts = {int(number): name for number, name in said["words"].items()}
        return Published(
            said["number"],
            places,
            slots,
            vectors,
            WordReader(folder, parts, [Segment(folder / name) for name in said["postings"]], places),
            Codes(folder / said["codes"]) if said["codes"] else None,
            Measures(folder, places, said["lineage"], said["edition"]),
            Space(**said["space"]) if said["space"] else None,
            said["layout"],
            said["base"],
            said["vectors"],
        )


def _stamps_in(folder: Path) -> Iterator[Stamp | None]:
    for parent, _, names in os.walk(folder):
        for name in names:
            if not (name.startswith(TABLE) or name.endswith((".lock", ".partial"))):  # readers write those
                yield _stamp(f"{parent}/{name}")


def _stamp(path: str | Path) -> Stamp | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None
