"""Pictures and their features."""

from collections.abc import Iterable, Iterator, Mapping

from intently.core.arrays import Floats
from intently.core.query import VECTOR
from intently.store.catalogue.records import (
    AMONG,
    NewPicture,
    among,
    feature_bytes,
)
from intently.store.catalogue.writing.places import PlaceWriter

# A picture that loses a place is noted among the settings, so that finding orphans takes no pass over all.
_LEFT = "left "
_NOTE_LEFT = (
    f"WHEN old.picture NOT NULL BEGIN INSERT INTO settings SELECT '{_LEFT}' || old.picture, old.picture "
    f"WHERE NOT EXISTS (SELECT 1 FROM settings WHERE name = '{_LEFT}' || old.picture); END"
)
ORPHAN_TRIGGERS = (
    f"place_left AFTER DELETE ON main.places {_NOTE_LEFT}",
    f"place_turned AFTER UPDATE OF picture ON main.places {_NOTE_LEFT}",
)


class PictureWriter(PlaceWriter):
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

    def _last_picture(self) -> int:
        return int(self.db.value("SELECT max(row) FROM pictures") or 0)
