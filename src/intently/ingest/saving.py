"""Recording readings in the catalogue in batches, often enough that a kill loses only a moment's work."""

import time
from collections.abc import Callable, Collection, Iterable

from intently.core.errors import PictureError, UnavailableError
from intently.core.locations import is_url
from intently.core.query import VECTOR
from intently.core.reports import AddReport, OnProgress, Progress, Skipped
from intently.ingest.lanes import Reading
from intently.store.catalogue.writer import Writer
from intently.store.store import Store

TASK = "Indexing"
SAVE_SECONDS = 1.0


def save_all(
    store: Store,
    writer: Writer,
    batches: Iterable[list[Reading]],
    total: int,
    report: AddReport,
    progress: OnProgress,
    settle: Callable[[Collection[str]], None] | None = None,
) -> list[str]:
    """Return the locations whose readings name a picture that neither the index nor a reading had.

    `settle` waits for new pictures' previews to reach the disk, unless they came here only after that.
    """
    done, unsaved, strays = 0, list[Reading](), list[str]()

    def save() -> None:
        if settle:
            settle([str(reading.outcome) for reading in unsaved if reading.picture])
        with writer.db.transaction():
            strays.extend(_record(writer, unsaved, report))
        unsaved.clear()

    progress(Progress(TASK, 0, total))
    save_at = time.monotonic() + SAVE_SECONDS
    try:
        for batch in batches:
            if batch:
                unsaved += batch
                done += len(batch)
                progress(Progress(TASK, done, total))
            if (now := time.monotonic()) >= save_at:
                save()
                save_at = now + SAVE_SECONDS
                store.publish_now_and_then(writer)
    finally:
        save()
    return strays


def _record(writer: Writer, readings: list[Reading], report: AddReport) -> list[str]:
    rows = _put_pictures(writer, readings, report)
    rows |= writer.picture_rows_of(id for _, id, _, _ in readings if isinstance(id, str) and id not in rows)
    settled, strays = list[tuple[str, int | None, str | None]](), []
    for location, outcome, _, metadata in readings:
        if isinstance(outcome, PictureError):
            report.skipped.append(Skipped(writer.due_location_of(location), str(outcome)))
            # A URL has no stamp that would show a change, so it is always worth another try.
            if isinstance(outcome, UnavailableError) or is_url(location):
                writer.mark_unavailable(location, str(outcome))
            else:
                settled.append((location, None, str(outcome)))
        elif outcome in rows:
            settled.append((location, rows[outcome], None))
            if metadata:
                writer.put_embedded(outcome, metadata)
        else:
            strays.append(location)
    writer.mark_read(settled)
    return strays


def _put_pictures(writer: Writer, readings: list[Reading], report: AddReport) -> dict[str, int]:
    """One that came without a vector takes that of a picture with the same look."""
    pictures = {str(id): picture for _, id, picture, _ in readings if picture}
    twins = {id: picture for id, picture in pictures.items() if VECTOR not in picture.features}
    vectors = writer.vectors_by_look(twin.look for twin in twins.values())
    for id, twin in twins.items():
        del pictures[id]
        if twin.look in vectors:
            pictures[id] = twin._replace(features=twin.features | {VECTOR: vectors[twin.look]})
    rows = writer.put_pictures(pictures)
    report.embedded += len(rows.keys() - twins.keys())
    return rows
