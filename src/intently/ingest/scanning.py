"""Bringing a source's places up to date. No picture is read here."""

from collections.abc import Iterator
from itertools import chain, islice

from intently.core.batches import batches
from intently.core.errors import SourceError
from intently.core.items import Item
from intently.core.locations import is_within
from intently.core.reports import AddReport, JoinReport, OnProgress, Progress
from intently.sources.plan import Task
from intently.sources.source import Scan
from intently.store.notes import StoredNotes
from intently.store.records import description_json
from intently.store.store import Store
from intently.store.writer import KnownPlace, Writer, fingerprint

_TASK = "Looking for changes"


def scan_source(
    store: Store, writer: Writer, task: Task, report: AddReport, progress: OnProgress
) -> list[str]:
    """Record what is new, changed and gone, and return the locations whose bytes must be read."""
    progress(Progress(_TASK))
    source, is_new = task.source, not writer.has_source(task.source.location)
    with writer.db.transaction():  # its notes need it
        row = (
            writer.put_source(source.kind, source.location, source.settings())
            if is_new
            else writer.has_source(source.location)
        )
    scan = Scan(StoredNotes(writer.db, row), progress, task.part)
    items = source.items(scan)
    try:
        first = list(islice(items, 1))  # a source that cannot be used fails here, with nothing changed
    except SourceError:
        if is_new:
            writer.drop_source(source.location)
        raise
    with writer.db.transaction():
        writer.put_source(source.kind, source.location, source.settings(), task.absorbs)
    unmet = writer.known_places(row, scan.part)
    for batch in batches(_changed(chain(first, items), unmet, report)):
        with writer.db.transaction():
            writer.put_places(row, batch)
        store.publish_now_and_then(writer)
        progress(Progress(_TASK, report.added + report.updated + report.unchanged))

    for folder, reason in scan.unseen.items():
        kept = [unmet.pop(key) for key in list(unmet) if is_within(key[0], folder)]
        advice = (
            f"; the {len(kept)} indexed there stay, unless you run: intently remove {folder}" if kept else ""
        )
        report.warnings.append(f"{folder} {reason if kept else reason.partition(',')[0]}{advice}")
    for gone in batches(place.row for place in unmet.values()):
        writer.drop_places(gone)
    report.removed += len(unmet)
    report.skipped += scan.skipped
    report.warnings += [warning for warning in scan.warnings if warning not in report.warnings]
    for join in scan.joins:
        _add_join(report.joins, join)
    return writer.due_locations(row, scan.part)


def _changed(
    items: Iterator[Item], unmet: dict[tuple[str, int], KnownPlace], report: AddReport
) -> Iterator[tuple[Item, str]]:
    for item in items:
        known, description = (
            unmet.pop((item.location, item.occurrence), None),
            description_json(item.description),
        )
        if known and known.stamp == item.stamp and known.has_problem and not known.is_due:
            report.still_skipped += 1
        if known is None:
            report.added += 1
        elif known.stamp != item.stamp or known.description_hash != fingerprint(item, description):
            report.updated += 1
        else:
            report.unchanged += 1
            continue
        yield item, description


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
