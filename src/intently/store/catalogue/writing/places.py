"""Places: what their sources and their pictures say of them, and which are still to be read."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from intently.core.items import Description, Item
from intently.core.reports import Skipped
from intently.sources.layering import over_metadata
from intently.store.catalogue.records import (
    AMONG,
    WITHIN,
    among,
    description_from,
    description_json,
    within,
)
from intently.store.catalogue.writing.log import LogWriter

_ORIGIN = "coalesce(origin, location)"
_IS_SKIPPED = "(problem NOT NULL AND NOT is_due)"
_IS_SAID_IN_PICTURE = "(given NOT NULL OR embedded != '{}' OR words != '')"


class KnownPlace(NamedTuple):
    row: int
    stamp: str
    description_hash: int
    has_picture: bool
    is_skipped: bool  # for a reason that stands until its stamp changes


def fingerprint(item: Item, description: str) -> int:
    """What a known place has as its `description_hash`, if nothing has changed."""
    return hash(description + os.fsencode(item.origin).hex().upper() if item.origin else description)


class PlaceWriter(LogWriter):
    def place_count(self, source: int, part: str | None = None) -> int:
        scope, parameters = _scope(source, part)
        return int(self.db.value(f"SELECT count(*) FROM {scope}", *parameters))

    def skipped_count(self, source: int, part: str | None) -> int:
        scope, parameters = _scope(source, part, "places_by_picture")
        sql = f"SELECT count(*) FROM {scope} AND picture IS NULL AND {_IS_SKIPPED}"
        return int(self.db.value(sql, *parameters))

    def stamps(self, source: int) -> Iterator[tuple[int, str, str, bool]]:
        """The row, location and stamp of each of a source's places, and whether it is skipped."""
        sql = f"SELECT row, location, stamp, {_IS_SKIPPED} FROM places WHERE source = ? AND row > ?"
        row = 0
        while found := self.db.rows(f"{sql} ORDER BY row LIMIT 1000", source, row):
            for row, location, stamp, is_skipped in found:
                yield row, os.fsdecode(location), stamp, is_skipped

    def known_places(self, source: int, part: str | None) -> dict[tuple[str, int], KnownPlace]:
        """A source's places, or those within a part of it, by location and occurrence."""
        scope, parameters = _scope(source, part)
        said = "coalesce(given, description) || coalesce(hex(origin), '')"
        sql = f"SELECT location, occurrence, row, stamp, {said}, picture NOT NULL, {_IS_SKIPPED} FROM {scope}"
        rows = self.db.stream(sql, *parameters)
        return {
            (os.fsdecode(location), occurrence): KnownPlace(
                row, stamp, hash(description), has_picture, is_skipped
            )
            for location, occurrence, row, stamp, description, has_picture, is_skipped in rows
        }

    def put_places(self, source: int, items: Iterable[tuple[Item, str]]) -> None:
        """Add or update places, each with its description as JSON. A new stamp makes a place due."""
        sql = (
            "INSERT INTO places (source, location, occurrence, stamp, description, origin) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6) "
            "ON CONFLICT DO UPDATE SET stamp = ?4, description = ?5, given = NULL, origin = ?6, "
            "is_due = is_due OR stamp != ?4, problem = CASE stamp WHEN ?4 THEN problem END"
        )
        before = self.revision
        self.db.each(
            sql,
            (
                (source, os.fsencode(item.location), item.occurrence, item.stamp, text, _blob(item.origin))
                for item, text in items
            ),
        )
        self._add_what_pictures_say(self._changed_since(before))

    def describe(self, row: int, description: Description) -> None:
        sql = "UPDATE places SET description = ?, given = NULL WHERE row = ?"
        self.db.rows(sql, description_json(description), row)
        self._add_what_pictures_say([row])

    def drop_places(self, rows: Iterable[int]) -> None:
        self.db.rows(f"DELETE FROM places WHERE row {AMONG}", among(rows))

    def due_locations(self, source: int, part: str | None) -> list[str]:
        """Or their origins, where they have those."""
        scope, parameters = _scope(source, part, "places_due")
        locations = self._column(f"SELECT {_ORIGIN} FROM {scope} AND is_due ORDER BY row", *parameters)
        return list(map(os.fsdecode, locations))

    def due_problems(self) -> list[Skipped]:
        """Why the locations, or origins, that are tried again failed the last time."""
        rows = self.db.rows(f"SELECT {_ORIGIN}, problem FROM places WHERE is_due AND problem > ''")
        return [Skipped(os.fsdecode(location), problem) for location, problem in rows]

    def mark_read(self, readings: Iterable[tuple[str, int | None, str | None]]) -> None:
        """Settle the due places at each location: they show this picture, or none because of this problem."""
        is_caught = "EXISTS (SELECT 1 FROM pictures JOIN caught USING (look) WHERE pictures.row = ?2)"
        hiding = (
            f", is_hidden = is_hidden OR {is_caught}" if self.db.value("SELECT 1 FROM caught LIMIT 1") else ""
        )
        before = self.revision
        self.db.each(
            f"UPDATE places SET is_due = 0, picture = ?2, problem = ?3{hiding} "
            f"WHERE {_ORIGIN} = ?1 AND is_due",
            ((os.fsencode(location), picture, problem) for location, picture, problem in readings),
        )
        self._add_what_pictures_say(self._changed_since(before))

    def mark_unavailable(self, location: str, problem: str) -> None:
        """Note why a location cannot be read now. Its places stay due, and keep any picture they have."""
        self.db.rows(
            f"UPDATE places SET problem = ? WHERE {_ORIGIN} = ? AND is_due", problem, os.fsencode(location)
        )

    def due_location_of(self, origin: str) -> str:
        found = self.db.value(
            f"SELECT location FROM places WHERE {_ORIGIN} = ? AND is_due", os.fsencode(origin)
        )
        return os.fsdecode(found or origin)

    def _add_what_pictures_say(self, places: list[int]) -> None:
        """A place's description holds its picture's own text too, so that readers need look nowhere else."""
        found = self.db.rows(
            "SELECT places.row, coalesce(given, description), description, embedded, words "
            f"FROM places LEFT JOIN pictures ON picture = pictures.row WHERE places.row {AMONG} "
            f"AND {_IS_SAID_IN_PICTURE}",
            among(places),
        )
        changed = []
        for row, given, old, embedded, words in found:
            seen = Description({"ocr": [words]} if words else {})
            said = over_metadata(description_from(given), description_from(embedded or "{}"))
            new = description_json(said.over(seen))
            if new != old:
                changed.append((new, given, row))
        self.db.each("UPDATE places SET description = ?1, given = nullif(?2, ?1) WHERE row = ?3", changed)


def _scope(source: int, part: str | None, index: str = "") -> tuple[str, tuple[object, ...]]:
    """The SQL and parameters for a source's places, or those of a part, which are found by location.

    `index` finds the few that the rest of the statement wants, where SQLite would pass over the source.
    """
    if part:
        return f"places WHERE +source = ? AND {WITHIN}", (source, *within(part))
    return f"places {index and f'INDEXED BY {index}'} WHERE source = ?", (source,)


def _blob(text: str | None) -> bytes | None:
    return os.fsencode(text) if text else None
