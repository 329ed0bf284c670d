"""Changing the catalogue. Only the holder of the index's lock has a writer."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from intently.core.arrays import Floats
from intently.core.items import Description, Item
from intently.core.query import VECTOR
from intently.sources.layering import over_metadata
from intently.store.catalogue.reader import Catalogue
from intently.store.catalogue.records import (
    AMONG,
    WITHIN,
    NewPicture,
    among,
    description_from,
    description_json,
    feature_bytes,
    within,
)
from intently.store.database import Database

_ORIGIN = "coalesce(origin, location)"
_IS_SKIPPED = "(problem NOT NULL AND NOT is_due)"
_IS_SAID_IN_PICTURE = "(given NOT NULL OR embedded != '{}' OR words != '')"

# A picture that loses a place is noted among the settings, so that finding orphans takes no pass over all.
_LEFT = "left "
_NOTE_LEFT = (
    f"WHEN old.picture NOT NULL BEGIN INSERT INTO settings SELECT '{_LEFT}' || old.picture, old.picture "
    f"WHERE NOT EXISTS (SELECT 1 FROM settings WHERE name = '{_LEFT}' || old.picture); END"
)
_PREPARATIONS = (
    "PRAGMA cache_size = -200000",  # ids are random, so in a large index each new one has a page of its own
    "PRAGMA temp_store = MEMORY",
    f"CREATE TEMP TRIGGER IF NOT EXISTS place_left AFTER DELETE ON places {_NOTE_LEFT}",
    f"CREATE TEMP TRIGGER IF NOT EXISTS place_turned AFTER UPDATE OF picture ON places {_NOTE_LEFT}",
)


class KnownPlace(NamedTuple):
    row: int
    stamp: str
    description_hash: int
    has_picture: bool
    is_skipped: bool  # for a reason that stands until its stamp changes


def fingerprint(item: Item, description: str) -> int:
    """What a known place has as its `description_hash`, if nothing has changed."""
    return hash(description + os.fsencode(item.origin).hex().upper() if item.origin else description)


class Writer(Catalogue):
    """Callers group the changes that belong together with `db.transaction()`."""

    _SHOWN = _PICTURE_IS_SHOWN = "TRUE"

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        for statement in _PREPARATIONS:
            db.rows(statement)

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """Let several commits change a page before it is copied from the log, which shrinks afterwards."""
        self.db.rows("PRAGMA wal_autocheckpoint = 50000")
        try:
            yield
        finally:
            self.db.rows("PRAGMA wal_autocheckpoint = 1000")
            self.db.rows(f"PRAGMA journal_size_limit = {1 << 23}")

    def set(self, name: str, value: Any) -> None:
        self.db.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))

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

    def put_embedded(self, picture_id: str, embedded: str) -> None:
        """Record what a picture's metadata says, as JSON."""
        sql = "UPDATE pictures SET embedded = ? WHERE id = ? RETURNING row"
        for picture in self._column(sql, embedded, picture_id):
            self._add_what_pictures_say(self.places_of_picture(picture))

    def put_words(self, picture: int, words: str) -> None:
        """Record the words that a picture shows, even if there are none."""
        self.db.rows("UPDATE pictures SET words = ? WHERE row = ?", words, picture)
        self._add_what_pictures_say(self.places_of_picture(picture))

    def pictures_without_words(self) -> list[int]:
        """It remembers where they begin, so that the next call looks only from there."""
        start = self.setting("words from") or 0
        rows = self._column("SELECT row FROM pictures WHERE row >= ? AND words IS NULL ORDER BY row", start)
        if (first := rows[0] if rows else self._last_picture() + 1) != start:
            self.set("words from", first)
        return rows

    def _last_picture(self) -> int:
        return int(self.db.value("SELECT max(row) FROM pictures") or 0)

    def _changed_since(self, revision: int) -> list[int]:
        """The places that statements have touched, which `executemany` cannot return."""
        return self._column("SELECT row FROM changes WHERE revision > ?", revision)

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

    def drop_places(self, rows: Iterable[int]) -> None:
        self.db.rows(f"DELETE FROM places WHERE row {AMONG}", among(rows))

    def due_locations(self, source: int, part: str | None) -> list[str]:
        """Or their origins, where they have those."""
        scope, parameters = _scope(source, part, "places_due")
        locations = self._column(f"SELECT {_ORIGIN} FROM {scope} AND is_due ORDER BY row", *parameters)
        return list(map(os.fsdecode, locations))

    def digests(self, after: int) -> Iterator[tuple[int, str, str]]:
        """In batches of the pictures after a row: the last row, and the first 16 digits of ids and looks."""
        sql = (
            "SELECT max(row), group_concat(substr(id, 1, 16), ''), group_concat(substr(look, 1, 16), '') "
            "FROM (SELECT * FROM pictures WHERE row > ? AND embedded NOT NULL ORDER BY row LIMIT 100000)"
        )
        while (batch := self.db.rows(sql, after)[0])[0]:
            yield batch
            after = batch[0]

    def picture_rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        return dict(self.db.rows(f"SELECT id, row FROM pictures WHERE id {AMONG}", among(ids)))

    def vectors_by_look(self, looks: Iterable[str]) -> dict[str, bytes]:
        sql = f"SELECT look, data FROM pictures JOIN features ON picture = row WHERE look {AMONG}"
        return dict(self.db.rows(f"{sql} AND family = ?", among(looks), VECTOR))

    def put_pictures(self, pictures: Mapping[str, NewPicture]) -> dict[str, int]:
        """Add those of these, by id, that are not there yet, and return their rows."""
        before = self._last_picture()
        self.db.each(
            "INSERT OR IGNORE INTO pictures (id, look, width, height, bytes, taken, embedded) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((id, *picture[:-1]) for id, picture in pictures.items()),
        )
        rows = dict(self.db.rows("SELECT id, row FROM pictures WHERE row > ?", before))
        self.db.rows("DELETE FROM aliases WHERE id IN (SELECT id FROM pictures WHERE row > ?)", before)
        self.db.each(
            "INSERT INTO features VALUES (?, ?, ?)",
            ((row, *family) for id, row in rows.items() for family in pictures[id].features.items()),
        )
        return rows

    def put_features(self, family: str, by_picture: Mapping[int, Floats]) -> None:
        self.db.each(
            "INSERT OR REPLACE INTO features SELECT row, ?, ? FROM pictures WHERE row = ?",
            ((family, feature_bytes(values), picture) for picture, values in by_picture.items()),
        )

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

    def drop_orphans(self) -> None:
        """Drop the pictures that have no place. Where another looks the same, it inherits the id."""
        noted = f"FROM settings WHERE name GLOB '{_LEFT}*'"
        # Earlier releases noted none.
        suspects = f"row IN (SELECT 0 + value {noted})" if self.setting("notes orphans") else "TRUE"
        has_place = "EXISTS (SELECT 1 FROM places WHERE picture = pictures.row)"
        rows = among(self._column(f"SELECT row FROM pictures WHERE {suspects} AND NOT {has_place}"))
        self.db.rows(f"DELETE {noted}")
        self.db.rows("INSERT OR IGNORE INTO settings VALUES ('notes orphans', 'true')")
        heirs = self.db.rows(
            "SELECT max(heir.row), old.row, old.id FROM pictures old JOIN pictures heir USING (look) "
            f"WHERE old.row {AMONG} AND heir.row NOT {AMONG} GROUP BY old.row",
            *(rows, rows),
        )
        self.db.each("UPDATE aliases SET picture = ? WHERE picture = ?", (heir[:2] for heir in heirs))
        self.db.each("INSERT OR REPLACE INTO aliases VALUES (?, ?)", ((id, heir) for heir, _, id in heirs))
        self.db.rows(f"DELETE FROM pictures WHERE row {AMONG}", rows)

    def changed(self, *kinds: str) -> list[int]:
        """The rows that the change log names under these kinds."""
        return self._column(f"SELECT DISTINCT row FROM changes WHERE kind {AMONG} ORDER BY 1", among(kinds))

    def all_rows(self, table: Literal["places", "pictures"]) -> list[int]:
        return self._column(f"SELECT row FROM {table} ORDER BY 1")

    def dropped_ids(self) -> list[str]:
        return self._column(
            "SELECT id FROM changes WHERE id NOT NULL "
            "AND NOT EXISTS (SELECT 1 FROM pictures WHERE id = changes.id)"
        )

    def forget_changes(self, published: int) -> None:
        with self.db.transaction():
            self.set("published", published)
            self.db.rows("DELETE FROM changes")


def _scope(source: int, part: str | None, index: str = "") -> tuple[str, tuple[object, ...]]:
    """The SQL and parameters for a source's places, or those of a part, which are found by location.

    `index` finds the few that the rest of the statement wants, where SQLite would pass over the source.
    """
    if part:
        return f"places WHERE +source = ? AND {WITHIN}", (source, *within(part))
    return f"places {index and f'INDEXED BY {index}'} WHERE source = ?", (source,)


def _blob(text: str | None) -> bytes | None:
    return os.fsencode(text) if text else None
