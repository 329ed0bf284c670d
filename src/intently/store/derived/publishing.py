"""The indexes that are derived from the catalogue, and how they follow its change log.

The file `revision` is replaced last, and names the others. The log keeps every change since, and applying a
change twice does no harm, so a kill at any point costs only the time to apply it again. Each publishing makes
an *edition*, whose work is in proportion to the changes, but for a few passes over columns of numbers.
"""

import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from intently.core import limits
from intently.core.arrays import Floats, Ints, positions_of
from intently.core.batches import batches
from intently.encoding.calibration import average_text_of
from intently.encoding.encoder import Space
from intently.store.catalogue.writer import Writer
from intently.store.derived import places as table
from intently.store.derived.codes import Codes
from intently.store.derived.layers import read_layers, write_layers
from intently.store.derived.mapped import Mapped
from intently.store.derived.measures import Measures
from intently.store.derived.places import GONE, Places
from intently.store.derived.postings import PostingsWriter, Segment
from intently.store.derived.vectors import FREE, read_vectors, update_vectors
from intently.store.derived.words import WordReader, Words, WordWriter, writing_words

_LAYOUT = 3  # raise it when these files or the analysis of text change, so that they are rebuilt
_MOST_GONE = 0.25  # of the table of places, before it is compacted

AnyWords = TypeVar("AnyWords", bound=Words, covariant=True)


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
    base: str


class Derived:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._top, self._vectors, self._words = folder / "revision", folder / "vectors.f32", folder / "words"

    def stamp(self) -> tuple[int, int] | None:
        """Changes whenever a new revision is published."""
        try:
            status = self._top.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns

    def read(self) -> Published | None:
        """The newest finished revision, unless its files are missing, damaged, or of another layout."""
        stamp = self.stamp()
        with suppress(OSError, ValueError, KeyError):
            return self._read()
        return None if stamp == self.stamp() else self.read()  # a writer took its files away just then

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
            changes = (writer.changed(*kinds) for kinds in (["text"], ["link"], ["added", "dropped"]))
        else:
            shutil.rmtree(self._folder, ignore_errors=True)
            old, changes = (
                None,
                (each for each in (writer.place_rows(), [], writer.picture_rows())),
            )
        self._write(writer, old, dimensions, *(np.array(each, np.int64) for each in changes))
        forget(writer.dropped_ids())
        writer.forget_changes(number)

    def _read(self) -> Published | None:
        said = (top := Mapped(self._top)).header
        if said["layout"] != _LAYOUT:
            return None
        slots = (places := read_layers(top)).pop("slots")
        return Published(
            said["number"],
            places,
            slots,
            read_vectors(self._vectors, len(slots), said["dimensions"]),
            WordReader(self._words, [Segment(self._folder / name) for name in said["postings"]], places),
            Codes(self._folder / said["codes"]) if said["codes"] else None,
            Measures(self._folder, places, said["lineage"], said["edition"]),
            said["base"],
        )

    def _write(
        self, writer: Writer, old: Published | None, dimensions: int, texts: Ints, links: Ints, pictures: Ints
    ) -> None:
        edition, lineage = (
            (old.measures.edition + 1, old.measures.lineage) if old else (1, _unique("lineage"))
        )
        places = table.with_rows(old.places, texts) if old else table.new_places(texts)
        postings = PostingsWriter(self._folder, old.words.segments if old else (), edition, places["written"])
        rewritten, changed = (positions_of(each, places["row"]) for each in (texts, np.union1d(texts, links)))
        former_pictures = places["picture"][changed]
        places["written"][rewritten] = places["changed"][changed] = edition
        if len(texts) or not old:
            with writing_words(self._words, postings) as words:
                words.drop(texts.tolist())
                _rewrite(writer, places, rewritten, words)
        _rewrite(writer, places, np.setdiff1d(changed, rewritten))
        table.regroup(places, changed, former_pictures)
        moved, is_kept = None, places["written"] != GONE
        if np.count_nonzero(~is_kept) > _MOST_GONE * len(is_kept):
            places, moved, lineage = table.compacted(places), is_kept.cumsum() - 1, _unique("lineage")
        slots, written = update_vectors(
            self._vectors, old.slots if old else pictures[:0], dimensions, writer, pictures
        )
        said: dict[str, Any] = {
            "layout": _LAYOUT,
            "number": writer.revision,
            "dimensions": dimensions,
            "lineage": lineage,
            "edition": edition,
            "postings": [segment.name for segment in postings.finish(moved)],
            "codes": self._coded(old.codes if old else None, slots, writer.space, written),
        }
        base = write_layers(
            self._top, said, places | {"slots": slots}, old.base if old else None, _unique("base")
        )
        Measures(self._folder, places, lineage, edition).refresh(writer)
        self._keep_only({base, said["codes"], *said["postings"]})

    def _coded(self, codes: Codes | None, slots: Ints, space: Space | None, written: Ints) -> str | None:
        if len(used := np.flatnonzero(slots != FREE)) <= limits.JUDGED_WHOLE or not space:
            return None
        vectors = read_vectors(self._vectors, len(slots), space.dimensions)
        if not codes or len(slots) > codes.room:
            return Codes.fitted(self._folder / _unique("codes"), vectors, used, average_text_of(space)).name
        codes.put(vectors, written)
        return codes.name

    def _keep_only(self, names: set[str]) -> None:
        for path in self._folder.iterdir():
            if path.name.startswith(("base-", "codes-", "postings-")) and path.name not in names:
                with suppress(PermissionError):  # Windows keeps what a reader has mapped, until next time
                    path.unlink()


def _rewrite(writer: Writer, places: Places, changed: Ints, words: WordWriter | None = None) -> None:
    """Read these places again, and with `words` their texts too."""
    for batch in map(np.array, batches(changed.tolist())):
        found = sorted(writer.places(rows := places["row"][batch]).items())
        at = batch[np.isin(rows, [row for row, _ in found])]
        table.put_links(places, at, [table.link_of(place) for _, place in found])
        table.clear(places, np.setdiff1d(batch, at))
        if words:
            pairs = zip(at.tolist(), found, strict=True)
            lengths = [words.add(position, row, place.description.texts) for position, (row, place) in pairs]
            table.put_lengths(places, at, lengths)


def _unique(kind: str) -> str:
    return f"{kind}-{uuid.uuid4().hex}"
