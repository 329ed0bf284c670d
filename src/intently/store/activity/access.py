"""activity.db, to which any process may add without waiting for the index's writer."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from intently.core.errors import ReadOnlyError, StoreError
from intently.store.activity.migrations import FORMAT
from intently.store.database import Database, code_of
from intently.store.folder import is_sealed
from intently.store.turns import turn

PATIENCE_SECONDS = 30.0
_POLL_MILLISECONDS = 2


class SharedDatabase(Database):
    """A writer asks for its turn often. SQLite's own ever longer waits would miss the gaps in an import."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, FORMAT)
        self.rows("PRAGMA synchronous = NORMAL")  # a commit outlives a kill, without waiting for the disk
        self.rows(f"PRAGMA busy_timeout = {_POLL_MILLISECONDS}")

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return super().rows(sql, *parameters)
            except StoreError as error:
                if code_of(error.__cause__) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(_POLL_MILLISECONDS / 4000)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._using(), self._db:
            self.rows("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def yielding(self) -> Iterator[None]:
        """One of many transactions, after which any writer that waits gets its turn."""
        self.rows("PRAGMA temp_store = MEMORY")  # or each statement would copy the pages it changes to a file
        with self.transaction():
            yield
        self.rows("PRAGMA temp_store = FILE")
        time.sleep(1.5 * _POLL_MILLISECONDS / 1000)

    def define(self, *functions: Callable[..., Any]) -> None:
        for function in functions:
            self._db.create_function(function.__name__, -1, function, deterministic=True)


class Activity:
    """The file is made by the first write. Readers have a connection of their own, and never wait for one."""

    def __init__(self, path: Path) -> None:
        self.path, self._opening, self._open = path, threading.Lock(), dict[str, SharedDatabase]()
        self.stage, self.is_read_only = path.with_name("importing.db"), is_sealed(path.parent)

    @property
    def exists(self) -> bool:
        return bool(self._open) or self.path.exists()

    @property
    def reader(self) -> SharedDatabase:
        return self._connection("reader")

    @property
    def writer(self) -> SharedDatabase:
        self.require_writable()
        return self._connection("writer")

    def require_writable(self) -> None:
        if self.is_read_only:
            raise ReadOnlyError.of(self.path.parent)

    def connect(self) -> SharedDatabase:
        """A further connection, for long work. The caller closes it."""
        return SharedDatabase(self.path)

    @contextmanager
    def alone(self, patience: float | None = None) -> Iterator[None]:
        """The turn to import or to forget. No stage outlasts it, not even one that a kill left."""
        self.require_writable()
        busy = f"a log is being imported into {self.path.parent}, or visits deleted from it"
        try:
            with turn(
                self.path.with_suffix(".lock"), PATIENCE_SECONDS if patience is None else patience, busy
            ):
                self.stage.unlink(missing_ok=True)
                try:
                    yield
                finally:
                    self.stage.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"cannot write the log in {self.path.parent}: {error.strerror}") from error

    def setting(self, name: str, default: Any = None) -> Any:
        return setting(self.reader, name, default) if self.exists else default

    def close(self) -> None:
        with self._opening:
            while self._open:
                self._open.popitem()[1].close()

    def _connection(self, name: str) -> SharedDatabase:
        with self._opening:
            if name not in self._open:
                self._open[name] = self.connect()
            return self._open[name]


def setting(db: Database, name: str, default: Any = None) -> Any:
    value = db.value("SELECT value FROM settings WHERE name = ?", name)
    return default if value is None else json.loads(value)


def set_setting(db: Database, name: str, value: Any) -> None:
    db.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))


def tick(db: Database, name: str) -> int:
    """Raise a counter, within a transaction, and return it."""
    set_setting(db, name, value := setting(db, name, 0) + 1)
    return int(value)
