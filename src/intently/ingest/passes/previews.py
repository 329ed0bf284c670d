"""Making lost previews again, from the originals."""

import os
from contextlib import closing, nullcontext, suppress

from intently.core.errors import PictureError
from intently.core.reports import AddReport, OnProgress, Progress
from intently.imaging.prepare import Prepared, picture_id
from intently.ingest.decoder import Decoder
from intently.sources.fetch import fetch
from intently.store.catalogue.writer import Writer
from intently.store.previews import LOST, SHELVES, Previews, ids_on

_SEEN = "previews seen"


def restore_previews(previews: Previews, writer: Writer, report: AddReport, progress: OnProgress) -> None:
    """Those that are missing, and those that a check has found damaged."""
    noted, seen = writer.setting(LOST) or [], writer.setting(_SEEN)
    missing, latest = _missing(previews, writer, seen or 0)
    lost, left = writer.picture_rows_of({*noted, *missing}), []
    with previews.receiving() if lost else nullcontext(), closing(Decoder()) as decoder:
        for done, (id, row) in enumerate(lost.items()):
            progress(Progress("Making lost previews again", done, len(lost)))
            if prepared := _prepared(writer, decoder, id, row):
                previews.replace(id, prepared.preview)
                _follow_look(writer, row, prepared)
            else:
                left.append(id)
    for name, old, new in ((LOST, noted, left), (_SEEN, seen, latest)):
        if new != old:
            writer.set(name, new)
    if left:
        report.warnings.append(
            f"lost previews whose originals cannot be read: {len(left):,}, such as that of {left[0][:10]}"
        )


def _missing(previews: Previews, writer: Writer, since: int) -> tuple[set[str], int]:
    """Deleting a file changes its folder's time, so few folders need a look. Also returns the latest time."""
    missing, latest = set[str](), 0
    for shelf in SHELVES:
        changed = since
        with suppress(FileNotFoundError):
            latest = max(latest, changed := os.stat(previews.folder / shelf).st_mtime_ns)
        if changed >= since:
            missing |= {id for id, _ in ids_on(shelf, writer.db)} - previews.kept_on(shelf)
    return missing, latest


def _prepared(writer: Writer, decoder: Decoder, id: str, row: int) -> Prepared | None:
    for place in writer.places(writer.places_of_picture(row)).values():
        with suppress(PictureError):
            if picture_id(data := fetch(place.origin or place.location)) == id and (space := writer.space):
                return decoder.prepare(data, space)
    return None


def _follow_look(writer: Writer, row: int, prepared: Prepared) -> None:
    """Another version of a decoder may give other bytes. What was hidden stays so."""
    with writer.db.transaction():
        sql = (
            "INSERT OR IGNORE INTO caught SELECT ?, rule FROM caught JOIN pictures USING (look) WHERE row = ?"
        )
        writer.db.rows(sql, prepared.look, row)
        sql = "UPDATE pictures SET look = ?, width = ?, height = ? WHERE row = ?"
        writer.db.rows(sql, prepared.look, prepared.width, prepared.height, row)
