"""activity.db, to which any process may add without waiting for the index's writer."""

import json
import threading
from pathlib import Path
from typing import Any

from intently.store import activity_format
from intently.store.database import Database, Format

FORMAT = Format(activity_format.APPLICATION_ID, activity_format.MIGRATIONS)


class Activity:
    """The file is made by the first write. Readers have a connection of their own, and never wait for one."""

    def __init__(self, path: Path) -> None:
        self.path, self._opening, self._open = path, threading.Lock(), dict[str, Database]()

    @property
    def exists(self) -> bool:
        return bool(self._open) or self.path.exists()

    @property
    def reader(self) -> Database:
        return self._connection("reader")

    @property
    def writer(self) -> Database:
        return self._connection("writer")

    def connect(self) -> Database:
        """A further connection, for long work. The caller closes it."""
        db = Database(self.path, FORMAT)
        db.rows("PRAGMA synchronous = NORMAL")  # a commit outlives a kill, without waiting for the disk
        return db

    def setting(self, name: str, default: Any = None) -> Any:
        return setting(self.reader, name, default) if self.exists else default

    def close(self) -> None:
        with self._opening:
            while self._open:
                self._open.popitem()[1].close()

    def _connection(self, name: str) -> Database:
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
