"""Sources, and what their scans leave for the next."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any

from intently.store.catalogue.writing.log import LogWriter


class SourceWriter(LogWriter):
    def put_source(
        self, kind: str, location: str, settings: dict[str, Any], absorbs: Sequence[str] = ()
    ) -> int:
        """Add or update a source, give it the places of those that it absorbs, and return its row."""
        row: int = self.db.value(
            "INSERT INTO sources (kind, location, settings) VALUES (?1, ?2, ?3) "
            "ON CONFLICT DO UPDATE SET kind = ?1, settings = ?3 RETURNING row",
            *(kind, os.fsencode(location), json.dumps(settings)),
        )
        for absorbed in absorbs:
            self.db.rows(
                "UPDATE OR IGNORE places SET source = ? "
                "WHERE source = (SELECT row FROM sources WHERE location = ?)",
                *(row, os.fsencode(absorbed)),
            )
            self.drop_source(absorbed)
        return row

    def has_source(self, location: str) -> int:
        """Its row, or 0."""
        return int(self.db.value("SELECT row FROM sources WHERE location = ?", os.fsencode(location)) or 0)

    def drop_source(self, location: str) -> None:
        self.db.rows("DELETE FROM sources WHERE location = ?", os.fsencode(location))

    def move_source(
        self, old: str, new: str, settings: dict[str, Any], places: Iterable[tuple[int, str, str]]
    ) -> None:
        """Give a source a new location, and each of its places, by row, a new location and stamp."""
        sql = "UPDATE sources SET location = ?, settings = ?, last_scan = NULL WHERE location = ?"
        self.db.rows(sql, os.fsencode(new), json.dumps(settings), os.fsencode(old))
        self.db.each(
            "UPDATE OR IGNORE places SET location = ?, stamp = ? WHERE row = ?",
            ((os.fsencode(location), stamp, row) for row, location, stamp in places),
        )

    def last_scan(self, source: str) -> Any:
        sql = "SELECT last_scan FROM sources WHERE location = ?"
        return json.loads(self.db.value(sql, os.fsencode(source)) or "{}")

    def put_last_scan(self, source: int, scan: dict[str, Any]) -> None:
        self.db.rows("UPDATE sources SET last_scan = ? WHERE row = ?", json.dumps(scan), source)
