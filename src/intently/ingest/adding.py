"""Adding sources: scan them all, so that their words are searchable at once, and then read the pictures."""

from collections.abc import Sequence
from pathlib import Path

from intently.core.columns import Columns
from intently.core.options import Options
from intently.core.reports import AddReport, OnProgress
from intently.ingest.ocr import read_words
from intently.ingest.scanning import scan_source
from intently.sources.kinds import restored
from intently.sources.plan import plan
from intently.store.model import Model
from intently.store.store import Store


def scan_only(store: Store, paths: Sequence[str | Path], columns: Columns, progress: OnProgress) -> None:
    """Bring the places and their text up to date, and leave the pictures to the next `add`."""
    with store.writing() as writer:
        for task in plan(paths, Options(columns), (restored(*source) for source in writer.sources())):
            scan_source(store, writer, task, AddReport(), progress)


def add(
    store: Store,
    paths: Sequence[str | Path],
    options: Options,
    ocr: bool | None,
    model: Model,
    progress: OnProgress,
) -> AddReport:
    """Index what is new or changed. The model is loaded only if something has to be read."""
    report = AddReport()
    with store.writing() as writer:
        tasks = plan(paths, options, (restored(*source) for source in writer.sources()))
        if model.was_asked_for:
            model.record(writer)
        due = [location for task in tasks for location in scan_source(store, writer, task, report, progress)]
        if due:
            from intently.ingest.embedding import embed

            store.publish(writer)
            model.record(writer)
            embed(store, writer, model.encoder(), list(dict.fromkeys(due)), report, progress)
        # Only now, because a picture that lost its place may have turned up at another.
        with writer.db.transaction():
            writer.drop_orphans()
        read_words(store, writer, ocr, report, progress)
    if report.embedded:
        model.encoder().vocabulary(build=True)
    report.skipped.sort(key=lambda skipped: skipped.location)
    return report
