"""The settings, and the log of changes that triggers fill."""

import json
from typing import Any

from intently.store.catalogue.reader import Catalogue
from intently.store.catalogue.records import (
    AMONG,
    among,
)

REWORDED = "reworded"  # a kind of change, for a place that has lost some of its text
_TEXTS = "SELECT atom FROM json_tree({}.description, '$.texts') WHERE type = 'text'"
REWORDING_TRIGGER = (
    "place_reworded AFTER UPDATE OF description ON main.places WHEN new.description != old.description "
    f"AND EXISTS ({_TEXTS.format('old')} AND atom NOT IN ({_TEXTS.format('new')})) "
    f"BEGIN INSERT INTO changes (kind, row) VALUES ('{REWORDED}', old.row); END"
)


class LogWriter(Catalogue):
    """It sees what is hidden too."""

    _SHOWN = _PICTURE_IS_SHOWN = "TRUE"

    def set(self, name: str, value: Any) -> None:
        self.db.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))

    def changed(self, *kinds: str) -> list[int]:
        """The rows that the change log names under these kinds."""
        return self._column(f"SELECT DISTINCT row FROM changes WHERE kind {AMONG} ORDER BY 1", among(kinds))

    def _changed_since(self, revision: int) -> list[int]:
        """The places that statements have touched, which `executemany` cannot return."""
        return self._column("SELECT row FROM changes WHERE revision > ?", revision)

    def dropped_ids(self) -> list[str]:
        return self._column(
            "SELECT id FROM changes WHERE id NOT NULL "
            "AND NOT EXISTS (SELECT 1 FROM pictures WHERE id = changes.id)"
        )

    def forget_changes(self, published: int) -> None:
        with self.db.transaction():
            self.set("published", published)
            self.db.rows("DELETE FROM changes")
