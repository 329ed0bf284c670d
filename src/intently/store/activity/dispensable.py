"""The log as searches read it. They can do without it, so whatever cannot be read counts as not there."""

import sqlite3
from contextlib import closing
from functools import lru_cache
from typing import Any, cast

from intently.core.errors import StoreError
from intently.store.activity.access import Activity, SharedDatabase
from intently.store.activity.migrations import MIGRATIONS
from intently.store.database import Database


class Dispensable(Activity):
    """Nothing that deletes may go by it, since a setting that cannot be read has its default here."""

    def __init__(self, log: Activity) -> None:
        super().__init__(log.path)
        self._log = log

    @property
    def reader(self) -> SharedDatabase:
        return cast(SharedDatabase, _Reader(self._log))

    @property
    def writer(self) -> SharedDatabase:
        return self._log.writer

    def setting(self, name: str, default: Any = None) -> Any:
        try:
            return self._log.setting(name, default)
        except StoreError as error:
            _warn_once(str(error))
            return default


class _Reader:
    def __init__(self, log: Activity) -> None:
        self._log = log

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        try:
            return self._log.reader.rows(sql, *parameters)
        except StoreError as error:
            _warn_once(str(error))
        with closing(sqlite3.connect(":memory:")) as empty:
            for migration in MIGRATIONS:
                migration(empty)
            return empty.execute(sql, parameters).fetchall()

    stream, value = rows, Database.value


@lru_cache(maxsize=16)
def _warn_once(trouble: str) -> None:
    import logging

    logging.getLogger("intently").warning("warning: searching without clicks and concepts: %s", trouble)
