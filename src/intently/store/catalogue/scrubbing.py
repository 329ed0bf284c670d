"""Leaving no byte of deleted rows in the catalogue's files.

SQLite zeroes a deleted row. But its write-ahead log keeps the old pages, and a few rows in a thousand leave a
copy where pages were split, which only rewriting the whole file removes.
"""

from contextlib import closing
from pathlib import Path

from intently.core.errors import StoreError
from intently.store.catalogue.migrations import FORMAT
from intently.store.database import Database

_PATIENCE_SECONDS = 30.0


class ScrubbingError(StoreError):
    """The rows are deleted, but some of their bytes may stay."""


def scrub(path: Path, rewrites: bool, patience: float | None = None) -> None:
    """For the holder of the index's lock. The writer's own connection would make the copy in memory."""
    try:
        with closing(Database(path, FORMAT)) as db:
            if rewrites:
                db.rows("VACUUM")
            db.rows(f"PRAGMA busy_timeout = {1000 * (patience or _PATIENCE_SECONDS):.0f}")
            if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise StoreError(f"another program keeps reading {path}")
    except StoreError as error:
        raise ScrubbingError(
            f"it is removed, but traces stay until the next add or remove: {error}"
        ) from error
