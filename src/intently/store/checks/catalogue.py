"""What must hold in the catalogue after every transaction."""

from collections.abc import Iterator

import numpy as np

from intently.core.batches import batches
from intently.core.query import VECTOR
from intently.store.catalogue.reader import Catalogue
from intently.store.catalogue.records import features_from
from intently.store.database import Database

_SETTING = "FROM settings WHERE name ="
_DIMENSIONS = f"(SELECT json_extract(value, '$.dimensions') {_SETTING} 'space')"
_UNREADABLE = {
    "settings that cannot be read": "settings WHERE NOT json_valid(value)",
    "sources whose settings cannot be read": "sources WHERE NOT json_valid(settings)",
    "entries whose text cannot be read": "places WHERE NOT json_valid(description)",
}
_BROKEN = {
    "pictures with a malformed id": "pictures WHERE length(id) != 64 OR id GLOB '*[^0-9a-f]*'",
    "pictures without a vector of the index's model": (
        "pictures WHERE NOT EXISTS (SELECT 1 FROM features "
        f"WHERE picture = row AND family = '{VECTOR}' AND length(data) = 2 * {_DIMENSIONS})"
    ),
    "entries that have no picture, and no reason for that": (
        "places WHERE picture IS NULL AND problem IS NULL AND NOT is_due"
    ),
    "former ids that are also a picture's own": "aliases JOIN pictures USING (id)",
    "pictures that have no entry, and would never be dropped": (
        "pictures WHERE NOT EXISTS (SELECT 1 FROM places WHERE picture = pictures.row) "
        f"AND EXISTS (SELECT 1 {_SETTING} 'notes orphans') "
        f"AND NOT EXISTS (SELECT 1 {_SETTING} 'left ' || row)"
    ),
    "entries that show a hidden picture": (  # rules are applied when changes are published
        "places JOIN pictures ON picture = pictures.row WHERE look IN (SELECT look FROM caught) "
        "AND NOT is_hidden AND NOT EXISTS (SELECT 1 FROM changes)"
    ),
}


def catalogue_faults(catalogue: Catalogue) -> list[str]:
    db = catalogue.db
    return db.flaws() or db.counted(_UNREADABLE) or db.counted(_BROKEN) or list(_vector_faults(db))


def _vector_faults(db: Database) -> Iterator[str]:
    stored = batches(data for (data,) in db.stream("SELECT data FROM features WHERE family = ?", VECTOR))
    if count := sum(np.count_nonzero(~np.isfinite(features_from(batch)).all(axis=1)) for batch in stored):
        yield f"vectors that are not numbers: {count:,}"
