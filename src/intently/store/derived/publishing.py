"""The indexes that are derived from the catalogue, and how they follow its change log.

The file `revision` is replaced last, and names the others. The log keeps every change since, and applying a
change twice does no harm, so a kill at any point costs only the time to apply it again. Each publishing makes
an *edition*, whose work is in proportion to the changes, but for a few passes over columns of numbers. It
leaves nothing of what the catalogue has lost.
"""

import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from intently.core import limits
from intently.core.arrays import Ints, is_among, positions_of
from intently.core.batches import batches
from intently.encoding.calibration import average_text_of
from intently.encoding.encoder import Space
from intently.store.catalogue.writer import Writer
from intently.store.catalogue.writing.log import REWORDED
from intently.store.derived import places as table
from intently.store.derived.codes import Codes
from intently.store.derived.layers import write_layers
from intently.store.derived.measures import TABLE, Measures
from intently.store.derived.places import GONE, Places
from intently.store.derived.postings import PostingsWriter
from intently.store.derived.revisions import LAYOUT, TOP, Published, Revision, Revisions
from intently.store.derived.vectors import FREE, read_vectors, update_vectors
from intently.store.derived.words import PART_ROWS, WordWriter, copy_part, keeps_deleted, writing_words

__all__ = ["Derived", "Published", "Revision"]

_MOST_GONE = 0.25  # of the table of places, before it is compacted


class Changes(NamedTuple):
    """Rows of the catalogue."""

    texts: Ints
    reworded: Ints
    links: Ints
    pictures: Ints


class Derived(Revisions):
    def publish(self, writer: Writer, forget: Callable[[list[str]], None]) -> None:
        """Apply the change log, or rebuild beside the files if it does not lead on from them. Empty it."""
        old, number = self.read(), writer.revision
        if old and _leads_on_from(old, writer):
            if old.number == number == writer.setting("published"):
                return
            kinds = (["text"], [REWORDED], ["link"], ["added", "dropped"])
            rows = [writer.changed(*each) for each in kinds]
        else:
            self._keep_only(_names_of(old) if old else set())  # a killed rebuild has left its files
            old, rows = None, [writer.place_rows(), [], [], writer.picture_rows()]
        self._write(writer, old, Changes(*(np.array(each, np.int64) for each in rows)))
        forget(writer.dropped_ids())
        writer.forget_changes(number)

    def discard(self) -> None:
        """So that the next publishing rebuilds them all."""
        for path in [self._folder / TOP, *self._folder.glob("*")]:
            _delete(path)

    def _write(self, writer: Writer, old: Published | None, changes: Changes) -> None:
        edition, lineage = (
            (old.measures.edition + 1, old.measures.lineage) if old else (1, _unique("lineage"))
        )
        texts, space = changes.texts, writer.space
        places = table.with_rows(old.places, texts) if old else table.new_places(texts)
        postings = PostingsWriter(self._folder, old.words.segments if old else (), edition, places["written"])
        rewritten = positions_of(texts, places["row"])
        changed = positions_of(np.union1d(texts, changes.links), places["row"])
        former_pictures, former_keys = places["picture"][changed], places["key"][changed]
        places["written"][rewritten] = places["changed"][changed] = edition
        parts = self._with_texts(writer, old.words.parts if old else {}, places, texts, postings)
        _rewrite(writer, places, np.setdiff1d(changed, rewritten))
        table.regroup(places, changed, former_pictures)
        keeps_keys = ((former_keys == 0) | (former_keys == places["key"][changed])).all()
        moved, is_kept = None, places["written"] != GONE
        gone = np.setdiff1d(texts, places["row"][rewritten[is_kept[rewritten]]])
        if len(lost := np.union1d(gone, changes.reworded)):
            parts = self._erased(parts, places["row"][is_kept], lost)
            postings.erase()
        if np.count_nonzero(~is_kept) > _MOST_GONE * len(is_kept):
            places, moved, lineage = table.compacted(places), is_kept.cumsum() - 1, _unique("lineage")
        vectors = self._folder / (old.vectors_name if old else _unique("vectors"))
        dimensions = space.dimensions if space else 0
        slots, written = update_vectors(
            vectors, old.slots if old else texts[:0], dimensions, writer, changes.pictures
        )
        said: dict[str, Any] = {
            "layout": LAYOUT,
            "number": writer.revision,
            "space": space and asdict(space),
            "dimensions": dimensions,
            "lineage": lineage,
            "edition": edition,
            "words": parts,
            "postings": [segment.name for segment in postings.finish(moved)],
            "vectors": vectors.name,
            "codes": self._coded(old.codes if old else None, vectors, slots, space, written),
        }
        patched = old.base if old and keeps_keys else None  # a base would keep a lost key's hash
        base = write_layers(self._folder / TOP, said, places | {"slots": slots}, patched, _unique("base"))
        Measures(self._folder, places, lineage, edition).refresh(writer)
        self._keep_only({base, vectors.name, said["codes"], *said["postings"], *parts.values()})

    def _with_texts(
        self, writer: Writer, parts: dict[int, str], places: Places, rows: Ints, postings: PostingsWriter
    ) -> dict[int, str]:
        """Read these places again, with their texts. Return the parts of the word index."""
        parts = dict(parts)
        for number in np.unique(rows // PART_ROWS).tolist():
            own = rows[rows // PART_ROWS == number]
            with writing_words(self._folder / parts.setdefault(number, _unique("words")), postings) as words:
                words.drop(own.tolist())
                _rewrite(writer, places, positions_of(own, places["row"]), words)
        return parts

    def _erased(self, parts: dict[int, str], rows: Ints, lost: Ints) -> dict[int, str]:
        """Write anew the parts that keep what some places have lost. `rows` are those of all places."""
        parts = dict(parts)
        for number in np.unique(lost // PART_ROWS).tolist():
            own, suspects = (each[each // PART_ROWS == number] for each in (rows, lost))
            if not len(own):
                del parts[number]
            elif keeps_deleted(self._folder / parts[number], suspects, is_among(suspects, own)):
                copy_part(self._folder / parts[number], self._folder / (name := _unique("words")))
                parts[number] = name
        return parts

    def _coded(
        self, codes: Codes | None, path: Path, slots: Ints, space: Space | None, written: Ints
    ) -> str | None:
        if len(used := np.flatnonzero(slots != FREE)) <= limits.JUDGED_WHOLE or not space:
            return None
        vectors = read_vectors(path, len(slots), space.dimensions)
        if not codes or len(slots) > codes.room:
            return Codes.fitted(self._folder / _unique("codes"), vectors, used, average_text_of(space)).name
        codes.put(vectors, written)
        return codes.name

    def _keep_only(self, names: set[str]) -> None:
        self._folder.mkdir(exist_ok=True)
        for path in self._folder.iterdir():
            if path.name not in {TOP, *names} and not path.name.startswith(TABLE):
                # Windows keeps what a reader has mapped, until next time.
                with suppress(PermissionError):
                    _delete(path)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)  # a reader may be making tantivy's lock file in it
    else:
        path.unlink(missing_ok=True)


def _leads_on_from(old: Published, writer: Writer) -> bool:
    """Whether the change log has all that the catalogue differs by."""
    space = writer.space
    return (
        old.layout == LAYOUT
        and (writer.setting("published") or 0) <= old.number <= writer.revision
        and (old.space is None or (space is not None and space.id == old.space.id))
    )


def _names_of(revision: Published) -> set[str]:
    names = {revision.base, revision.vectors_name, *revision.words.parts.values()}
    return names | {file.name for file in (*revision.words.segments, revision.codes) if file}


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
