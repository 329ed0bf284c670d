"""Checking the catalogue and all that follows from it, and mending what can be made again."""

from contextlib import ExitStack, closing
from pathlib import Path

from intently.core.checks import CheckReport, Problem
from intently.core.errors import BusyError, DamagedError
from intently.core.reports import OnProgress, Progress
from intently.store.archives import read_arrays
from intently.store.catalogue.migrations import FORMAT
from intently.store.catalogue.writer import Writer
from intently.store.checks.catalogue import catalogue_faults
from intently.store.checks.derived import derived_fault
from intently.store.checks.previews import lost_previews
from intently.store.checks.words import are_intact
from intently.store.database import Database
from intently.store.derived.publishing import Derived, Published
from intently.store.folder import ANEW, CATALOGUE, DERIVED, TRAINED
from intently.store.previews import LOST
from intently.store.store import Store

_LOST = "previews that are missing or damaged: {:,}, such as {}"
_STRAY = "previews that belong to no picture: {:,}, such as {}"


def check_files(store: Store, report: CheckReport, progress: OnProgress) -> None:
    _check_trained(store, report)
    _check_caches(store, report)
    progress(Progress("Checking the catalogue"))
    with ExitStack() as stack:
        try:
            catalogue = Writer(stack.enter_context(closing(Database(store.folder / CATALOGUE, FORMAT))))
            faults = catalogue_faults(catalogue)
        except DamagedError as error:
            faults = [error.fault]
        if faults:  # then nothing is judged by it, or deleted
            report.problems += [Problem("catalogue", fault, store.catalogue.db.remedy) for fault in faults]
            report.unchecked.append("previews and derived files, since the catalogue is damaged")
            return
        lost = list(lost_previews(store.previews, catalogue, progress))
        remedy = "intently add makes them again from the originals"
        if store.is_read_only:
            _check_snapshot(store, catalogue, report, progress)
        else:
            try:
                _check_and_mend(store, stack.enter_context(store.writing()), lost, report, progress)
            except BusyError as error:
                report.unchecked.append(f"derived files and stray previews, since {error}")
                remedy = f"check again when the writer has finished, and then {remedy}"
        if lost:
            fault = _LOST.format(len(lost), store.previews.path(lost[0]))
            report.problems.append(Problem("previews", fault, _or_anew(store, remedy)))


def _check_and_mend(
    store: Store, writer: Writer, lost: list[str], report: CheckReport, progress: OnProgress
) -> None:
    def published() -> Published | None:
        derived = Derived(store.folder / DERIVED)
        if (old := derived.opened()) and not are_intact(old):  # publishing would hide damage, or stop at it
            raise ValueError
        store.publish(writer)
        return derived.opened()

    if fault := derived_fault(published, writer, progress):
        progress(Progress("Rebuilding derived files"))
        Derived(store.folder / DERIVED).discard()
        store.cache.keep_only(-1)  # it may have been worked out from them
        store.publish(writer)
        report.problems.append(Problem("derived files", fault, "they were rebuilt", True))
    if strays := list(store.previews.strays(writer.db)):
        for id in strays:
            store.previews.drop(id)
        fault = _STRAY.format(len(strays), store.previews.path(strays[0]))
        report.problems.append(Problem("previews", fault, "they were deleted", True))
    if lost:
        writer.set(LOST, lost)


def _check_snapshot(store: Store, catalogue: Writer, report: CheckReport, progress: OnProgress) -> None:
    def read() -> Published:
        try:
            return store.revision()
        except DamagedError as error:
            raise ValueError from error

    if fault := derived_fault(read, catalogue, progress):
        report.problems.append(Problem("derived files", fault, f"{ANEW}; restoring it also rebuilds them"))
    if strays := list(store.previews.strays(catalogue.db)):
        report.problems.append(Problem("previews", _STRAY.format(len(strays), strays[0]), ANEW))


def _check_trained(store: Store, report: CheckReport) -> None:
    for path in sorted(filter(_is_damaged, (store.folder / TRAINED).glob("*.npz"))):
        remedy = f"train it again, or undo that with: intently train {path.stem} --undo"
        report.problems.append(Problem("trained", f"{path} is damaged", _or_anew(store, remedy)))


def _check_caches(store: Store, report: CheckReport) -> None:
    damaged = [memory.path for memory in store.memories if memory.drop_if_damaged()]
    for path in filter(_is_damaged, store.cache.files()):
        path.unlink(missing_ok=True)
        damaged.append(path)
    remedy = "it was deleted, and fills again with use"
    report.problems += [Problem("caches", f"{path} was damaged", remedy, True) for path in damaged]


def _is_damaged(path: Path) -> bool:
    try:
        read_arrays(path)
    except (OSError, ValueError) as error:
        return not isinstance(error, FileNotFoundError)  # another process may have dropped it
    return False


def _or_anew(store: Store, remedy: str) -> str:
    return ANEW if store.is_read_only else remedy
