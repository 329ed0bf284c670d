"""A connection to one of an index's databases, which is checked and migrated on opening."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from intently.core.errors import StoreError
from intently.store.migrations import APPLICATION_ID, MIGRATIONS


class Format(NamedTuple):
    application_id: int
    migrations: Sequence[Callable[[sqlite3.Connection], None]]


CATALOGUE_FORMAT = Format(APPLICATION_ID, MIGRATIONS)


class Database:
    """One connection, which threads may share."""

    def __init__(self, path: Path, format: Format = CATALOGUE_FORMAT) -> None:
        self._path, self._turn = path, threading.RLock()
        self._application_id, self._migrations = format
        with self._using():
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        try:
            is_current = self._checked_version() == len(self._migrations)
            for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
                self.rows(f"PRAGMA {pragma}")
            if not is_current:
                self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._turn:
            self._db.close()

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._using():
            return self._db.execute(sql, parameters).fetchall()

    def stream(self, sql: str, *parameters: Any) -> Iterator[Any]:
        """Yield rows that are too many to hold. Other threads wait until the last one."""
        with self._using():
            yield from self._db.execute(sql, parameters)

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(sql, *parameters)), None)

    def each(self, sql: str, parameters: Iterable[Sequence[Any]]) -> None:
        with self._using():
            self._db.executemany(sql, parameters)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._using(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @property
    def version(self) -> int:
        return int(self.value("PRAGMA user_version"))

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except sqlite3.Error as error:
            raise StoreError(f"cannot use {self._path}: {error}") from error

    def _checked_version(self) -> int:
        [(application, version, tables)] = self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if tables and application != self._application_id:
            raise StoreError(f"{self._path} is a database, but not one of Intently's")
        if version > len(self._migrations):
            raise StoreError(
                f"the index in {self._path.parent} has format {version}, and this version of Intently "
                f"reads up to {len(self._migrations)}; upgrade Intently"
            )
        return int(version)

    def _migrate(self) -> None:
        with self.transaction():
            done = self._checked_version()  # another process may have been first
            for migration in self._migrations[done:]:
                migration(self._db)
            self.rows(f"PRAGMA user_version = {len(self._migrations)}")
