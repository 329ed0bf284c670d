"""Reading the catalogue."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from intently.core.arrays import Floats
from intently.core.locations import spellings_of
from intently.core.reports import HiddenRule, Skipped
from intently.encoding.encoder import Space
from intently.store.catalogue.records import (
    AMONG,
    IS_PENDING,
    WITHIN,
    Picture,
    StoredPlace,
    among,
    description_from,
    features_from,
    within,
)
from intently.store.database import Database

LEAST_ID_CHARS = 8
# Only such places can be pending or have a problem, and indexes find them.
_IS_UNSETTLED = (
    "row IN (SELECT row FROM places WHERE picture IS NULL UNION SELECT row FROM places WHERE is_due)"
)

# A place's first and last possible day: as its row says, else as the camera did, else when the file changed.
_DAY = "coalesce(json_extract(description, '$.date[{}]'), taken, json_extract(description, '$.modified'), '')"
_NAMES = "(SELECT json_group_array(key) FROM json_each(description, '$.{}'))"
_CELL = "(SELECT value FROM json_each(description, '$.{}') WHERE key = ?2)"
_MEASURES = {
    "first day": _DAY.format(0),
    "last day": _DAY.format(1),
    "year": f"substr({_DAY.format(0)}, 1, 4) || substr({_DAY.format(1)}, 1, 4)",
    "width": "width",
    "height": "height",
    "megapixels": "round(width * height / 1e6, 1)",
    "filesize": "bytes",
    "orientation": "CASE WHEN width > height THEN 'landscape' WHEN width < height THEN 'portrait' "
    "WHEN width THEN 'square' END",
    "site": "CASE WHEN CAST(location AS TEXT) LIKE 'http%' THEN location END",
    "folder": "location",
    "source": "(SELECT location FROM sources WHERE sources.row = source)",
    "catalogue": "json_extract(description, '$.catalogue')",
    "fields": _NAMES.format("fields"),
    "private": _NAMES.format("private"),
}
CELL = "cell:"  # followed by a column's name, it is a measure too


class Catalogue:
    """To a reader, a hidden place or picture cannot be found by its row, id or location."""

    _SHOWN = "NOT is_hidden"
    _PICTURE_IS_SHOWN = "NOT EXISTS (SELECT 1 FROM caught WHERE look = pictures.look)"

    def __init__(self, db: Database) -> None:
        self.db = db
        db.rows("PRAGMA cache_size = -32000")  # kilobytes, for the branches of a million pictures' trees

    def setting(self, name: str) -> Any:
        return json.loads(self.db.value("SELECT value FROM settings WHERE name = ?", name) or "null")

    @property
    def space(self) -> Space | None:
        """The space of the stored vectors, if there are any."""
        return Space(**self.setting("space")) if self.db.value("SELECT 1 FROM pictures LIMIT 1") else None

    @property
    def revision(self) -> int:
        return int(self.db.value("SELECT seq FROM sqlite_sequence WHERE name = 'changes'") or 0)

    def sources(self) -> list[tuple[str, str, dict[str, Any]]]:
        """Each source's kind, location and settings."""
        rows = self.db.rows("SELECT kind, location, settings FROM sources ORDER BY location")
        return [(kind, os.fsdecode(location), json.loads(settings)) for kind, location, settings in rows]

    def source_counts(self) -> dict[str, tuple[int, int, int]]:
        """By source, how many places have a picture, are pending, and have a problem."""
        rows = self.db.rows(
            "SELECT sources.location, (SELECT count(*) FROM places WHERE source = sources.row) "
            f"- count(places.row) + count(picture), total({IS_PENDING}), count(problem) "
            f"FROM sources LEFT JOIN (SELECT * FROM places WHERE {_IS_UNSETTLED} LIMIT -1) places "
            "ON source = sources.row GROUP BY sources.row"
        )
        return {
            os.fsdecode(location): (read, int(pending), failed) for location, read, pending, failed in rows
        }

    def picture_count(self) -> int:
        sql = (  # from the indexes alone
            "SELECT (SELECT count(DISTINCT picture) FROM places) - count(DISTINCT picture) "
            "FROM places hidden WHERE is_hidden "
            "AND NOT EXISTS (SELECT 1 FROM places WHERE picture = hidden.picture AND NOT is_hidden)"
        )
        return int(self.db.value(sql))

    def hidden_rules(self) -> list[HiddenRule]:
        rows = self.db.rows(
            "SELECT target, kind, count(DISTINCT pictures.row) FROM rules "
            "LEFT JOIN caught ON rule = rules.row LEFT JOIN pictures USING (look) GROUP BY rules.row"
        )
        return [HiddenRule(os.fsdecode(target), kind, count) for target, kind, count in rows]

    def pending_count(self) -> int:
        return int(self.db.value(f"SELECT count(*) FROM places WHERE {IS_PENDING}"))

    def problems(self) -> list[Skipped]:
        sql = f"SELECT DISTINCT +location, problem FROM places WHERE {_IS_UNSETTLED} AND problem NOT NULL"
        rows = self.db.rows(f"{sql} ORDER BY 1")
        return [Skipped(os.fsdecode(location), problem) for location, problem in rows]

    def places(self, rows: Iterable[int]) -> dict[int, StoredPlace]:
        """Those of the places that still exist."""
        found = self.db.rows(
            "SELECT places.row, places.location, sources.location, description, problem, picture, origin, "
            "is_hidden, id, look, width, height, bytes, taken "
            "FROM places JOIN sources ON source = sources.row LEFT JOIN pictures ON picture = pictures.row "
            f"WHERE places.row {AMONG} AND {self._SHOWN}",
            among(rows),
        )
        return {
            row: StoredPlace(
                row=row,
                location=os.fsdecode(location),
                source=os.fsdecode(source),
                description=description_from(description),
                problem=problem,
                picture_row=picture_row,
                picture=Picture(*picture) if picture_row else None,
                origin=origin and os.fsdecode(origin),
                is_hidden=bool(is_hidden),
            )
            for row, location, source, description, problem, picture_row, origin, is_hidden, *picture in found
        }

    def texts(self, rows: Iterable[int]) -> dict[int, dict[str, list[str]]]:
        """By place and kind, the texts that are searched."""
        sql = f"SELECT row, json_extract(description, '$.texts') FROM places WHERE row {AMONG}"
        found = self.db.rows(f"{sql} AND {self._SHOWN}", among(rows))
        return {row: json.loads(texts) for row, texts in found if texts}

    def keys(self, rows: Iterable[int]) -> dict[int, str]:
        """By place, the owner's key."""
        sql = f"SELECT row, json_extract(description, '$.key') AS key FROM places WHERE row {AMONG}"
        return dict(self.db.rows(f"{sql} AND key NOT NULL", among(rows)))

    def places_within(self, path: str | Path) -> list[int]:
        sql = f"SELECT row FROM places WHERE {WITHIN}"
        return [row for location in spellings_of(path) for row in self._column(sql, *within(location))]

    def places_at(self, path: str) -> list[int]:
        sql = f"SELECT row FROM places WHERE location = ? AND {self._SHOWN}"
        return [row for location in spellings_of(path) for row in self._column(sql, os.fsencode(location))]

    def places_of_source(self, location: str) -> list[int]:
        sql = "SELECT row FROM places WHERE source = (SELECT row FROM sources WHERE location = ?)"
        return self._column(sql, os.fsencode(location))

    def has_place_within(self, location: str) -> bool:
        return bool(self.db.value(f"SELECT 1 FROM places WHERE {WITHIN} LIMIT 1", *within(location)))

    def addresses(self, source: str) -> Iterator[tuple[int, str, str, str]]:
        """The row, location, origin and link of each of a source's places."""
        sql = (
            "SELECT row, location, origin, CAST(json_extract(description, '$.link') AS BLOB) FROM places "
            "WHERE source = (SELECT row FROM sources WHERE location = ?)"
        )
        for row, location, origin, link in self.db.rows(sql, os.fsencode(source)):
            yield row, os.fsdecode(location), os.fsdecode(origin or b""), os.fsdecode(link or b"")

    def places_of_picture(self, picture: int) -> list[int]:
        return self._column("SELECT row FROM places WHERE picture = ?", picture)

    def measured(self, measure: str, rows: Iterable[int]) -> dict[int, Any]:
        """By place, its value."""
        value, column = _MEASURES.get(measure), []
        if not value:
            value = f"coalesce({_CELL.format('fields')}, {_CELL.format('private')})"
            column = [measure.removeprefix(CELL)]
        found = self.db.rows(
            f"SELECT places.row, {value} FROM places LEFT JOIN pictures ON picture = pictures.row "
            "WHERE places.row IN (SELECT value FROM json_each(?1))",
            *(among(rows), *column),
        )
        return dict(found)

    def places_described_by(self, table: str) -> list[int]:
        return self._column(f"SELECT row FROM places WHERE {_MEASURES['catalogue']} = ?", table)

    def places_by_cell(self, columns: Iterable[str]) -> dict[str, list[int]]:
        """By each value that these columns have, public or private, the places that have it."""
        sql = " UNION ALL ".join(
            f"SELECT value, row FROM places, json_each(description, '$.{part}') WHERE key {AMONG}"
            for part in ("fields", "private")
        )
        return self._grouped(sql, among(columns), among(columns))

    def columns(self, part: Literal["fields", "private"]) -> list[str]:
        """The columns that some table has as public ones, or as private ones."""
        return self._column(f"SELECT DISTINCT key FROM places, json_each(description, '$.{part}') ORDER BY 1")

    def find_picture(self, id: str) -> int | None:
        """The row of the one picture whose id, or former id, is or starts with `id`."""
        rows = self._column(
            "SELECT row FROM pictures WHERE id BETWEEN ?1 AND ?1 || 'g' "
            "UNION SELECT picture FROM aliases WHERE id BETWEEN ?1 AND ?1 || 'g' LIMIT 2",
            id.lower() if id.isascii() and len(id) >= LEAST_ID_CHARS else None,
        )
        sql = f"SELECT row FROM pictures WHERE row = ? AND {self._PICTURE_IS_SHOWN}"
        row: int | None = self.db.value(sql, rows[0]) if len(rows) == 1 else None
        return row

    def places_of_ids(self, ids: Iterable[str]) -> dict[str, list[int]]:
        """By whole id, the places of those that the index has."""
        sql = f"SELECT id, places.row FROM pictures JOIN places ON picture = pictures.row WHERE id {AMONG}"
        return self._grouped(f"{sql} AND {self._SHOWN}", among(ids))

    def picture_with(self, id: str) -> int | None:
        row: int | None = self.db.value(
            f"SELECT row FROM pictures WHERE id = ? AND {self._PICTURE_IS_SHOWN}", id
        )
        return row

    def has_read_metadata(self, id: str) -> bool:
        return bool(self.db.value("SELECT embedded NOT NULL FROM pictures WHERE id = ?", id))

    def picture_looking_like(self, look: str) -> int | None:
        row: int | None = self.db.value("SELECT row FROM pictures WHERE look = ?", look)
        return row

    def picture(self, row: int) -> Picture | None:
        sql = "SELECT id, look, width, height, bytes, taken FROM pictures WHERE row = ?"
        return next((Picture(*values) for values in self.db.rows(sql, row)), None)

    def picture_rows(self) -> list[int]:
        return self._column("SELECT row FROM pictures ORDER BY 1")

    def place_rows(self) -> list[int]:
        return self._column("SELECT row FROM places ORDER BY 1")

    def picture_ids(self, pictures: Iterable[int]) -> dict[int, str]:
        return dict(self.db.rows(f"SELECT row, id FROM pictures WHERE row {AMONG}", among(pictures)))

    def features(self, family: str, pictures: Iterable[int]) -> tuple[list[int], Floats]:
        """Those of the pictures that have this family, and a row of values for each."""
        sql = f"SELECT picture, data FROM features WHERE family = ? AND picture {AMONG}"
        rows = self.db.rows(sql, family, among(pictures))
        return [picture for picture, _ in rows], features_from([data for _, data in rows])

    def _column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.db.rows(sql, *parameters)]

    def _grouped(self, sql: str, *parameters: Any) -> dict[Any, list[int]]:
        groups = defaultdict(list)
        for value, row in self.db.rows(sql, *parameters):
            groups[value].append(row)
        groups.pop(None, None)
        return groups
