"""Changing the space. The next one's vectors gather as a family of features, which no search reads."""

from collections.abc import Mapping
from dataclasses import asdict

from intently.core.query import VECTOR
from intently.encoding.encoder import Space
from intently.store.catalogue.writing.log import LogWriter

_NEXT = "next space"


class SpaceWriter(LogWriter):
    def aim_at(self, space: Space | None) -> None:
        """Drop what has gathered for any other space."""
        if (earlier := self.setting(_NEXT)) != (wanted := space and space.id):
            self.db.rows("DELETE FROM features WHERE family = ?", _family(earlier))
            self.set(_NEXT, wanted)

    def pictures_outside(self, space: Space) -> list[int]:
        """Those that have no vector in it yet."""
        has_one = "EXISTS (SELECT 1 FROM features WHERE picture = row AND family = ?)"
        return self._column(f"SELECT row FROM pictures WHERE NOT {has_one} ORDER BY 1", _family(space.id))

    def put_next_vectors(self, space: Space, by_picture: Mapping[int, bytes]) -> None:
        self.db.each(
            "INSERT OR REPLACE INTO features VALUES (?, ?, ?)",
            ((picture, _family(space.id), vector) for picture, vector in by_picture.items()),
        )

    def switch_to(self, space: Space) -> None:
        """Every picture must have its vector there."""
        self.db.rows("DELETE FROM features WHERE family = ?", VECTOR)
        self.db.rows("UPDATE features SET family = ? WHERE family = ?", VECTOR, _family(space.id))
        self.set("space", asdict(space))
        self.set(_NEXT, None)
        self.db.rows("INSERT INTO changes (kind, row) VALUES ('space', 0)")  # so it is a new revision


def _family(space_id: str | None) -> str:
    return f"{VECTOR} {space_id}"
