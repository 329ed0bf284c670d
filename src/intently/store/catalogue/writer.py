"""Changing the catalogue. Only the holder of the index's lock has a writer."""

from collections.abc import Iterator
from contextlib import contextmanager

from intently.store.catalogue.writing.log import REWORDING_TRIGGER
from intently.store.catalogue.writing.pictures import ORPHAN_TRIGGERS, PictureWriter
from intently.store.catalogue.writing.sources import SourceWriter
from intently.store.catalogue.writing.spaces import SpaceWriter
from intently.store.database import Database


class Writer(SourceWriter, PictureWriter, SpaceWriter):
    """Callers group the changes that belong together with `db.transaction()`."""

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        db.rows("PRAGMA cache_size = -200000")  # ids are random, so each new one has a page of its own
        db.rows("PRAGMA temp_store = MEMORY")
        for trigger in (*ORPHAN_TRIGGERS, REWORDING_TRIGGER):
            db.rows(f"CREATE TEMP TRIGGER IF NOT EXISTS {trigger}")

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """Let several commits change a page before it is copied from the log, which shrinks afterwards."""
        self.db.rows("PRAGMA wal_autocheckpoint = 50000")
        try:
            yield
        finally:
            self.db.rows("PRAGMA wal_autocheckpoint = 1000")
            self.db.rows(f"PRAGMA journal_size_limit = {1 << 23}")
