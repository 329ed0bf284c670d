"""Making lost previews again, from the originals."""

from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress

from intently.core.errors import PictureError
from intently.core.reports import AddReport, OnProgress, Progress
from intently.imaging.prepare import Prepared, picture_id
from intently.ingest.decoder import Decoder
from intently.sources.fetch import fetch
from intently.store.catalogue.writer import Writer
from intently.store.previews import LOST, SHELVES, Previews, ids_on

_MUCH = 10  # a tenth


def restore_previews(previews: Previews, writer: Writer, report: AddReport, progress: OnProgress) -> None:
    """Those that are missing, and those that a check has found damaged."""
    noted = writer.setting(LOST) or []
    lost, left = writer.picture_rows_of({*noted, *_missing(previews, writer, report.unchanged)}), []
    with previews.receiving() if lost else nullcontext(), closing(Decoder()) as decoder:
        for done, (id, row) in enumerate(lost.items()):
            progress(Progress("Making lost previews again", done, len(lost)))
            if prepared := _prepared(writer, decoder, id, row):
                previews.replace(id, prepared.preview)
                _follow_look(writer, row, prepared)
            else:
                left.append(id)
    if left != noted:
        writer.set(LOST, left)
    if left:
        report.warnings.append(
            f"lost previews whose originals cannot be read: {len(left):,}, such as that of {left[0][:10]}"
        )


def _missing(previews: Previews, writer: Writer, unchanged: int) -> Iterator[str]:
    """Only an add that has gone over much of the index looks, so that a small one stays quick."""
    if unchanged and not writer.db.value("SELECT 1 FROM places LIMIT 1 OFFSET ?", _MUCH * unchanged):
        for shelf in SHELVES:
            yield from {id for id, _ in ids_on(shelf, writer.db)} - previews.kept_on(shelf)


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
