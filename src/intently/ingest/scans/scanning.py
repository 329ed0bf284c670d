"""Bringing a source's places up to date. No picture is read here."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import chain, islice
from typing import Any

from intently.core.errors import SourceError
from intently.core.items import Item
from intently.core.locations import is_within
from intently.core.reports import AddReport, JoinReport, OnProgress, Progress
from intently.ingest.scans.absences import emptied_folders, mounts_within
from intently.ingest.scans.comparing import TASK, Comparison
from intently.sources.files import is_gone
from intently.sources.plan import Task
from intently.sources.source import Scan
from intently.store.catalogue.notes import StoredNotes
from intently.store.catalogue.writer import Writer
from intently.store.store import Store


@dataclass(slots=True)
class LastScan:
    """What a source's scan leaves for the next. With the same digest, that one only repeats its report."""

    mounts: list[str] = field(default_factory=list)  # where disks are or were, at or below its location
    digest: str | None = None
    places: int = 0  # in the part that was scanned
    met: int = 0
    warnings: list[str] = field(default_factory=list)
    joins: list[dict[str, Any]] = field(default_factory=list)


def scan_source(
    store: Store, writer: Writer, task: Task, report: AddReport, progress: OnProgress
) -> list[str]:
    """Record what is new, changed and gone, and return the locations whose bytes must be read."""
    progress(Progress(TASK))
    source, known_row = task.source, writer.has_source(task.source.location)
    row = known_row or writer.put_source(source.kind, source.location, source.settings())  # for its notes
    last = LastScan(**writer.last_scan(source.location))
    is_intact = last.places == writer.place_count(row, task.part) and not task.absorbs
    scan = Scan(StoredNotes(writer.db, row), progress, task.part, last.digest if is_intact else None)
    items = source.items(scan)
    try:
        first = list(islice(items, 1))  # a source that cannot be used fails here, with nothing changed
    except SourceError:
        if not known_row:
            writer.drop_source(source.location)
        raise
    if scan.is_repeated:
        report.unchanged += last.met
        report.still_skipped += writer.skipped_count(row, scan.part)
    else:
        last = _record(store, writer, task, scan, chain(first, items), report)
    report.skipped += scan.skipped
    report.warnings = list(dict.fromkeys(report.warnings + last.warnings))
    for join in (JoinReport(**each) for each in last.joins):
        join.unmatched_rows = {int(line): cell for line, cell in join.unmatched_rows.items()}
        _add_join(report.joins, join)
    return writer.due_locations(row, scan.part)


def _record(
    store: Store, writer: Writer, task: Task, scan: Scan, items: Iterator[Item], report: AddReport
) -> LastScan:
    source, mounted = task.source, mounts_within(task.source.location)
    watched = mounted.union(
        filter(is_gone, task.absorbs),  # like a disk that is unplugged
        *(_former_mounts(writer, each) for each in (source.location, *task.absorbs)),
    )
    with writer.db.transaction():
        row = writer.put_source(source.kind, source.location, source.settings(), task.absorbs)
        writer.put_last_scan(row, asdict(LastScan(sorted(watched))))  # with no digest, in case of a kill
    comparison = Comparison(writer, row, scan, report)
    met = comparison.record(items, store)
    comparison.drop_the_rest(mounted, watched - mounted)
    # A folder that holds its files without a disk is an ordinary one from now on.
    mounts = [each for each in sorted(watched) if each in mounted or not _was_seen(each, scan)]
    joins = list(map(asdict, scan.joins))
    last = LastScan(mounts, scan.digest, writer.place_count(row, scan.part), met, scan.warnings, joins)
    writer.put_last_scan(row, asdict(last))
    return last


def _former_mounts(writer: Writer, source: str) -> list[str]:
    """Format 1 noted none, so any folder that has been emptied since may be one."""
    if last := writer.last_scan(source):
        return LastScan(**last).mounts
    files = (location for _, location, *_ in writer.stamps(writer.has_source(source)))
    return list(emptied_folders(file for file in files if is_within(file, source)))


def _was_seen(folder: str, scan: Scan) -> bool:
    return is_within(folder, scan.part or folder) and not any(is_within(folder, each) for each in scan.unseen)


def _add_join(joins: list[JoinReport], new: JoinReport) -> None:
    """A catalogue of several folders has one report, in which a row is matched if any folder has it."""
    for old in joins:
        if old.catalogue == new.catalogue:
            unmatched = {
                line: cell for line, cell in old.unmatched_rows.items() if line in new.unmatched_rows
            }
            old.matched_rows += len(old.unmatched_rows) - len(unmatched)
            old.unmatched_rows, old.unmatched_files = unmatched, old.unmatched_files + new.unmatched_files
            return
    joins.append(new)
