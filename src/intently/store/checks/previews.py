"""Whether the previews are those of the catalogue's pictures. A picture's look is its preview's digest."""

from collections.abc import Iterator
from pathlib import Path

from intently.core.reports import OnProgress, Progress
from intently.imaging.prepare import look_of
from intently.store.catalogue.writer import Writer
from intently.store.previews import SHELVES, Previews, ids_on


def lost_previews(previews: Previews, catalogue: Writer, progress: OnProgress) -> Iterator[str]:
    """The ids of pictures whose preview is missing, cut short or changed."""
    done, total = 0, catalogue.db.value("SELECT count(*) FROM pictures")
    for shelf in SHELVES:
        progress(Progress("Checking previews", done, total))
        pictures = ids_on(shelf, catalogue.db, "look, width, height")
        for id, look, width, height in pictures:
            if look != look_of(width, height, _read(previews.path(id))) and catalogue.picture_with(id):
                yield id  # and a writer has not dropped it just now
        done += len(pictures)


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""
