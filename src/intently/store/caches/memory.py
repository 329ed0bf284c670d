"""What is remembered of pictures, such as callers' own. It is bounded in size and age, and safe to delete."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from intently.core.limits import MAX_CACHE_BYTES
from intently.store.catalogue.records import AMONG, among
from intently.store.database import unchanging

_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS kept (name TEXT NOT NULL UNIQUE, expires REAL NOT NULL, value BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS kept_by_age ON kept (expires);
"""
_BYTES = (
    "SELECT (page_count - freelist_count) * page_size "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


class Memory:
    """Values by name, which processes share. A full, read-only or damaged file costs only time."""

    def __init__(self, path: Path, most_bytes: float | None = None, is_sealed: bool = False) -> None:
        self.path, self._most_bytes, self._turn = path, most_bytes, threading.Lock()
        self._is_sealed = is_sealed
        self._db: sqlite3.Connection | None = None

    def get(self, name: str) -> bytes | None:
        with self._trying():
            if self.path.exists():
                sql = "SELECT value FROM kept WHERE name = ? AND expires > ?"
                return next((value for (value,) in self._opened().execute(sql, (name, time.time()))), None)
        return None

    def put(self, name: str, value: bytes, seconds: float) -> None:
        with self._trying(), self._opened() as db:
            db.execute("DELETE FROM kept WHERE expires <= ?", (time.time(),))
            if db.execute(_BYTES).fetchone()[0] > (self._most_bytes or MAX_CACHE_BYTES):
                db.execute("DELETE FROM kept WHERE rowid IN (SELECT rowid FROM kept ORDER BY rowid LIMIT 10)")
            db.execute("INSERT OR REPLACE INTO kept VALUES (?, ?, ?)", (name, time.time() + seconds, value))

    def drop(self, names: Sequence[str]) -> None:
        self._drop("name", names)

    def drop_ending(self, ids: Sequence[str]) -> None:
        """All that is kept under names that end in these pictures' ids."""
        self._drop("substr(name, -64)", ids)

    def drop_if_damaged(self) -> bool:
        """Say whether it did."""
        existed = self.path.exists()
        self.close()  # or SQLite would look at the pages that it has kept
        with self._trying():
            if existed and self._opened().execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
        return existed and not self.path.exists()

    def close(self) -> None:
        with self._turn:
            self._close()

    def _drop(self, part: str, values: Sequence[str]) -> None:
        with self._trying():
            if values and self.path.exists():
                with self._opened() as db:
                    count = db.execute(f"DELETE FROM kept WHERE {part} {AMONG}", [among(values)]).rowcount
                if count:  # or they stay in the write-ahead log
                    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _close(self) -> None:
        db, self._db = self._db, None
        if db:
            db.close()

    def _opened(self) -> sqlite3.Connection:
        if not self.path.exists():
            self._close()
        if self._db is None and self._is_sealed:
            self._db = sqlite3.connect(unchanging(self.path), check_same_thread=False, uri=True)
        elif self._db is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self.path, check_same_thread=False)
            self._db.executescript(_SETUP)
        return self._db

    @contextmanager
    def _trying(self) -> Iterator[None]:
        with self._turn, suppress(OSError):
            try:
                yield
            except sqlite3.Error as error:
                self._close()
                is_damaged = type(error) is sqlite3.DatabaseError  # its subclasses mean busy or full
                if is_damaged and not self._is_sealed:
                    self.path.unlink()
