"""Saving what the lanes produce, often enough that a kill loses only a moment's work."""

import time

from intently.core.errors import UnavailableError
from intently.core.locations import is_url
from intently.core.reports import AddReport, OnProgress, Progress, Skipped
from intently.encoding.encoder import Encoder
from intently.ingest.lanes import Lanes, Metadata, NewPicture, Reading, Result
from intently.store.store import Store
from intently.store.writer import Writer

_TASK = "Indexing"
_SAVE_SECONDS = 1.0


def embed(
    store: Store,
    writer: Writer,
    encoder: Encoder,
    locations: list[str],
    report: AddReport,
    progress: OnProgress,
) -> None:
    progress(Progress(_TASK, 0, len(locations)))
    done, unsaved = 0, list[Result]()
    save_at = time.monotonic() + _SAVE_SECONDS
    with store.previews.receiving():
        lanes = Lanes(store, encoder, locations)
        try:
            while done < len(locations):
                if result := lanes.result(timeout=_SAVE_SECONDS):
                    unsaved.append(result)
                if isinstance(result, Reading):
                    done += 1
                    progress(Progress(_TASK, done, len(locations)))
                if (now := time.monotonic()) >= save_at:
                    _save(writer, lanes, unsaved, report)
                    save_at = now + _SAVE_SECONDS
                    store.publish_now_and_then(writer)
        finally:
            lanes.stop()
            _save(writer, lanes, unsaved, report)


def _save(writer: Writer, lanes: Lanes, results: list[Result], report: AddReport) -> None:
    with writer.db.transaction():
        for result in results:
            if isinstance(result, NewPicture):
                writer.put_picture(result.picture, result.features)
                writer.put_embedded(result.picture.id, result.embedded)
                report.embedded += result.was_embedded
            elif isinstance(result, Metadata):
                writer.put_embedded(result.id, result.embedded)
            elif isinstance(result.outcome, str):
                writer.mark_read(result.location, result.outcome)
            else:
                report.skipped.append(Skipped(writer.due_location_of(result.location), str(result.outcome)))
                # A URL has no stamp that would show a change, so it is always worth another try.
                if isinstance(result.outcome, UnavailableError) or is_url(result.location):
                    writer.mark_unavailable(result.location, str(result.outcome))
                else:
                    writer.mark_read(result.location, None, str(result.outcome))
    lanes.unsaved -= {result.picture.id for result in results if isinstance(result, NewPicture)}
    lanes.unsaved -= {result.id for result in results if isinstance(result, Metadata)}
    results.clear()
