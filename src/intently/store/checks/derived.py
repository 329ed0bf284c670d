"""Whether the derived files say what the catalogue does. They must have been published since it changed."""

import errno
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from intently.core.arrays import unit
from intently.core.batches import batches
from intently.core.errors import StoreError
from intently.core.query import VECTOR
from intently.core.reports import OnProgress, Progress
from intently.store.catalogue.writer import Writer
from intently.store.checks import words
from intently.store.derived import places as table
from intently.store.derived.mapped import Mapped
from intently.store.derived.publishing import Published
from intently.store.derived.vectors import FREE

_NO_DAMAGE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EMFILE, errno.ENOMEM)
_ROUNDING = 1e-3  # another processor may round a product otherwise


def derived_fault(
    read: Callable[[], Published | None], catalogue: Writer, progress: OnProgress
) -> str | None:
    """The first fault, since any one is mended by making all the files again."""
    try:
        if not (revision := read()):
            return "they are of another version of Intently"
        with np.errstate(all="ignore"):
            part = next(_differing(revision, catalogue, progress), None)
    except BaseException as error:  # damage can make any step fail, and tantivy's panic is no `Exception`
        is_the_disks = isinstance(error, OSError) and error.errno in _NO_DAMAGE
        if is_the_disks or isinstance(error, KeyboardInterrupt | SystemExit | StoreError):
            raise
        return "a file is missing, cut short or damaged"
    return part and f"the catalogue differs from the {part}"


def _differing(revision: Published, catalogue: Writer, progress: OnProgress) -> Iterator[str]:
    places, is_kept = revision.places, revision.places["written"] != table.GONE
    rows = places["row"][is_kept]
    if (np.diff(places["row"]) <= 0).any() or rows.tolist() != catalogue.place_rows():
        yield "table of entries"
    expected, texts = table.new_places(places["row"]), words.Expected(places["row"])
    for at in map(np.array, batches(np.flatnonzero(is_kept).tolist())):
        progress(Progress("Checking words", int(at[0]), len(is_kept)))
        found = [place for _, place in sorted(catalogue.places(places["row"][at]).items())]
        table.put_links(expected, at, list(map(table.link_of, found)))
        pairs = zip(at.tolist(), found, strict=True)
        lengths = [texts.writer.add(each, place.row, place.description.texts) for each, place in pairs]
        table.put_lengths(expected, at, lengths)
    table.regroup(expected, np.arange(len(is_kept)), expected["picture"])
    editions = np.append(places["written"][is_kept], places["changed"])
    if not ((editions > 0) & (editions <= revision.measures.edition)).all() or not all(
        expected[name].dtype == places[name].dtype and expected[name].tobytes() == places[name].tobytes()
        for name in expected.keys() - {"written", "changed"}
    ):
        yield "table of entries"
    if not texts.agrees_with_postings(revision.words.segments, places["written"]):
        yield "word index"
    if not (words.are_intact(revision) and texts.agrees_with_phrases(words.parts_of(revision), rows)):
        yield "word index"
    if not _vectors_agree(revision, catalogue, progress):
        yield "vectors"
    if revision.codes and not _codes_agree(revision, revision.measures.folder / revision.codes.name):
        yield "vectors' codes"
    if not _tables_agree(revision, catalogue):
        yield "tables for filters"


def _vectors_agree(revision: Published, catalogue: Writer, progress: OnProgress) -> bool:
    slots = revision.slots
    if np.sort(slots[slots != FREE]).tolist() != catalogue.picture_rows():
        return False
    for at in batches(range(len(slots))):
        progress(Progress("Checking vectors", at[0], len(slots)))
        expected, position = np.zeros_like(revision.vectors[at]), {row: n for n, row in enumerate(slots[at])}
        pictures, stored = catalogue.features(VECTOR, slots[at])
        if pictures:
            expected[[position[picture] for picture in pictures]] = unit(stored)
        if not np.allclose(revision.vectors[at], expected, rtol=1e-6, atol=0):
            return False
    return True


def _codes_agree(revision: Published, path: Path) -> bool:
    centres, coding, asking, scales, cells, *bits = Mapped(path).arrays.values()
    if not np.allclose(asking @ coding, np.eye(len(coding)), atol=_ROUNDING):
        return False
    for at in batches(range(len(revision.slots))):
        given = revision.vectors[at]
        turned = (given - centres[cells[at]]) @ coding * given.any(axis=1, keepdims=True)
        is_set = np.unpackbits(np.hstack([each[at] for each in bits]), axis=1).astype(bool)
        signed = np.where(is_set[:, : len(coding)], turned, -turned)
        if is_set[:, len(coding) :].any() or not (signed > -_ROUNDING).all():
            return False
        sums = np.abs(turned).sum(axis=1)
        if not np.allclose(scales[at] * sums, np.vecdot(turned, turned), _ROUNDING, _ROUNDING**2):
            return False
    return True


def _tables_agree(revision: Published, catalogue: Writer) -> bool:
    for path in revision.measures.folder.glob("table-*"):
        measure = Mapped(path).header["measure"]
        with TemporaryDirectory() as empty:
            fresh = replace(revision.measures, folder=Path(empty, "nowhere")).table(catalogue, measure)
        kept, numbers = (
            revision.measures.table(catalogue, measure),
            {v: n for n, v in enumerate(fresh.values)},
        )
        renumbered = np.array([numbers.get(value, -1) for value in kept.values])
        if not np.array_equal(renumbered[kept.codes], fresh.codes):
            return False
    return True
