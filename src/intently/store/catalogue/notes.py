"""What a source keeps between its scans, such as the pages that a crawl has read."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from intently.store.catalogue.records import AMONG, among
from intently.store.database import Database

_BATCH = 200


class StoredNotes:
    """They go when their source does."""

    def __init__(self, db: Database, source: int) -> None:
        self._db, self._source = db, source

    def get(self, name: str) -> Any:
        sql = "SELECT value FROM notes WHERE source = ? AND name = ?"
        return json.loads(self._db.value(sql, self._source, name) or "null")

    def items(self, prefix: str = "") -> Iterator[tuple[str, Any]]:
        sql = (
            "SELECT name, value FROM notes WHERE source = ?1 AND name >= ?2 AND name > ?3 "
            f"AND name < ?2 || char(1114111) ORDER BY name LIMIT {_BATCH}"
        )
        last = ""
        while rows := self._db.rows(sql, self._source, prefix, last):
            yield from ((name, json.loads(value)) for name, value in rows)
            last = rows[-1][0]

    def put(self, values: Mapping[str, Any]) -> None:
        sql = "INSERT OR REPLACE INTO notes SELECT ?, key, value FROM json_each(?)"
        self._db.rows(
            sql, self._source, json.dumps({name: json.dumps(each) for name, each in values.items()})
        )

    def drop(self, names: Iterable[str]) -> None:
        self._db.rows(f"DELETE FROM notes WHERE source = ? AND name {AMONG}", self._source, among(names))
