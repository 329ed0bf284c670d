"""The indexes that are derived from the catalogue, and how they follow its change log.

`revision.npz` is replaced last, and says which revision the others hold. The log keeps every change since,
and applying a change twice does no harm, so a kill at any point costs only the time to apply it again.
"""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Floats, Ints
from intently.core.batches import batches
from intently.core.files import replacing
from intently.core.items import TEXT_WEIGHTS
from intently.core.locations import named_like_a_picture
from intently.store.records import StoredPlace
from intently.store.vectors import read_vectors, update_vectors
from intently.store.words import WordReader, Words, writing_words
from intently.store.writer import Writer

_LAYOUT = 2  # raise it when these files or the analysis of text change, so that they are rebuilt

PLACE = np.dtype(
    [
        ("row", "i8"),
        ("picture", "i8"),  # 0 while there is none
        ("key", "i8"),  # a hash of the source and the owner's key, or 0
        ("is_listed", "?"),  # is not hidden, and has a picture or is expected to get one
        ("has_cells", "?"),
        ("lengths", "u4", len(TEXT_WEIGHTS)),
    ]
)


AnyWords = TypeVar("AnyWords", bound=Words, covariant=True)


@dataclass(frozen=True, slots=True)
class Revision(Generic[AnyWords]):
    """What searches read, as of one point in the change log."""

    number: int
    places: NDArray[np.void]  # of PLACE, in order of row
    slots: Ints  # the picture of each row of `vectors`
    vectors: Floats
    words: AnyWords


class Derived:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._table, self._vectors, self._words = (
            folder / "revision.npz",
            folder / "vectors.f32",
            folder / "words",
        )

    def stamp(self) -> tuple[int, int] | None:
        """Changes whenever a new revision is published."""
        try:
            status = self._table.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns

    def read(self) -> Revision[WordReader] | None:
        """The newest finished revision, unless its files are missing, damaged, or of another layout."""
        try:
            with self._table.open("rb") as file, np.load(file) as stored:
                layout, number, dimensions = stored["header"].tolist()
                places, slots = stored["places"], stored["slots"]
            if layout != _LAYOUT:
                return None
            vectors = read_vectors(self._vectors, len(slots), dimensions)
            return Revision(number, places, slots, vectors, WordReader(self._words))
        except (OSError, ValueError, EOFError, KeyError, BadZipFile):
            return None

    def publish(self, writer: Writer, forget: Callable[[list[str]], None]) -> None:
        """Apply the change log, or rebuild if it does not lead on from the files, and then empty it."""
        old, number, space = self.read(), writer.revision, writer.space
        dimensions = space.dimensions if space else 0
        if (
            old
            and (writer.setting("published") or 0) <= old.number <= number
            and old.vectors.shape[1] in (0, dimensions)
        ):
            if old.number == number == writer.setting("published"):
                return
            places, slots = old.places, old.slots
            rewritten, relinked, pictures = (
                writer.changed(*kinds) for kinds in (["text"], ["link"], ["added", "dropped"])
            )
        else:
            shutil.rmtree(self._folder, ignore_errors=True)
            places, slots, relinked = np.empty(0, PLACE), np.empty(0, np.int64), []
            rewritten, pictures = writer.all_rows("places"), writer.all_rows("pictures")
        if rewritten or not self._words.exists():
            places = self._rewrite(writer, places, rewritten)
        _relink(writer, places, sorted(set(relinked) - set(rewritten)))
        slots = update_vectors(self._vectors, slots, dimensions, writer, np.array(pictures, np.int64))
        with replacing(self._table) as file:
            np.savez(file, header=[_LAYOUT, number, dimensions], places=places, slots=slots)
        forget(writer.dropped_ids())
        writer.forget_changes(number)

    def _rewrite(self, writer: Writer, places: NDArray[np.void], rows: list[int]) -> NDArray[np.void]:
        parts = [places[~np.isin(places["row"], rows)]]
        with writing_words(self._words) as words:
            words.drop(rows)
            for batch in batches(rows):
                found = writer.places(batch).values()
                parts.append(
                    np.array(
                        [_entry(place, words.add(place.row, place.description.texts)) for place in found],
                        PLACE,
                    )
                )
        places = np.concatenate(parts)
        return places[np.argsort(places["row"], kind="stable")]


def _relink(writer: Writer, places: NDArray[np.void], rows: list[int]) -> None:
    for batch in batches(rows):
        found = writer.places(batch)
        at = np.searchsorted(places["row"], list(found))
        places[at] = list(map(_entry, found.values(), places["lengths"][at]))


def key_number(source: str, key: str | None) -> int:
    return int.from_bytes(hashlib.sha256(ascii((source, key)).encode()).digest()[:7]) if key else 0


def _entry(place: StoredPlace, lengths: Sequence[int]) -> tuple[object, ...]:
    if place.picture:
        is_listed = min(place.picture.width, place.picture.height) >= place.description.least_side
    else:
        is_listed = place.problem is None and (bool(place.origin) or named_like_a_picture(place.location))
    has_cells = bool(place.description.fields)
    return (
        place.row,
        place.picture_row or 0,
        0 if place.is_hidden else key_number(place.source, place.description.key),
        is_listed and not place.is_hidden,
        has_cells,
        lengths,
    )
