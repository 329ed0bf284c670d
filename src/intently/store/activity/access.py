"""activity.db, to which any process may add without waiting for the index's writer."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from intently.core.errors import DamagedError, ReadOnlyError, StoreError
from intently.store.activity.migrations import FORMAT
from intently.store.database import Database
from intently.store.folder import is_sealed
from intently.store.turns import turn

PATIENCE_SECONDS = 30.0
_POLL_MILLISECONDS = 2


class SharedDatabase(Database):
    """A writer asks for its turn often. SQLite's own ever longer waits would miss the gaps in an import."""

    def __init__(self, path: Path, waits_for_disk: bool = False) -> None:
        super().__init__(path, FORMAT)
        if not waits_for_disk:  # a commit still outlives a kill, but perhaps not a loss of power
            self.rows("PRAGMA synchronous = NORMAL")
        self.rows(f"PRAGMA busy_timeout = {_POLL_MILLISECONDS}")

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        return self._insisting(sql, *parameters)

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
        """For the owner's own work, such as settings and labels."""
        self.require_writable()
        return self._connection("writer", waits_for_disk=True)

    @property
    def recorder(self) -> SharedDatabase:
        """For visits and clicks, which come too often to wait for the disk."""
        self.require_writable()
        return self._connection("recorder")

    def require_writable(self) -> None:
        if self.is_read_only:
            raise ReadOnlyError.of(self.path.parent)

    def connect(self, waits_for_disk: bool = False) -> SharedDatabase:
        """A further connection, for long work. The caller closes it."""
        return SharedDatabase(self.path, waits_for_disk)

    @contextmanager
    def alone(self, patience: float | None = None) -> Iterator[None]:
        """The turn to import or to forget. No stage outlasts it, not even one that a kill left."""
        self.require_writable()
        busy = f"a log is being imported into {self.path.parent}, or visits deleted from it"
        try:
            with turn(
                self.path.with_suffix(".lock"), PATIENCE_SECONDS if patience is None else patience, busy
            ):
                self._drop_stage()
                try:
                    yield
                finally:
                    self._drop_stage()
        except OSError as error:
            raise StoreError(f"cannot write the log in {self.path.parent}: {error.strerror}") from error

    def setting(self, name: str, default: Any = None) -> Any:
        return setting(self.reader, name, default) if self.exists else default

    def close(self) -> None:
        with self._opening:
            while self._open:
                self._open.popitem()[1].close()

    def _drop_stage(self) -> None:
        for path in self.stage.parent.glob(f"{self.stage.name}*"):  # with its journal
            path.unlink()

    def _connection(self, name: str, waits_for_disk: bool = False) -> SharedDatabase:
        with self._opening:
            if name not in self._open:
                self._open[name] = self.connect(waits_for_disk)
            return self._open[name]


def setting(db: Database, name: str, default: Any = None) -> Any:
    value = db.value("SELECT value FROM settings WHERE name = ?", name)
    try:
        return default if value is None else json.loads(value)
    except ValueError as error:
        raise DamagedError(f"the click log's setting {name!r} is damaged", db.remedy) from error


def set_setting(db: Database, name: str, value: Any) -> None:
    db.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))


def tick(db: Database, name: str) -> int:
    """Raise a counter, within a transaction, and return it."""
    set_setting(db, name, value := setting(db, name, 0) + 1)
    return int(value)
