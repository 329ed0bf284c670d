"""The catalogue's format, as numbered migrations. One that has been released never changes."""

import sqlite3
from collections.abc import Callable

from intently.store.database import Format
from intently.store.folder import RESTORE

APPLICATION_ID = 0x496E7479  # "Inty"


def m001_pictures_and_places(db: sqlite3.Connection) -> None:
    # Locations are blobs, because a file name need not be valid text. Row numbers are never used twice,
    # because readers of an earlier revision still hold them.
    statements = f"""
    PRAGMA application_id = {APPLICATION_ID};

    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

    CREATE TABLE sources (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        location BLOB NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        settings TEXT NOT NULL
    );

    CREATE TABLE pictures (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,  -- SHA-256 of the bytes
        look TEXT NOT NULL,       -- equal for files that differ only in their metadata
        width INTEGER NOT NULL,
        height INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        taken TEXT
    );
    CREATE INDEX pictures_by_look ON pictures (look);

    CREATE TABLE features (
        picture INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
        family TEXT NOT NULL,
        data BLOB NOT NULL,       -- little-endian float16
        UNIQUE (picture, family)
    );

    CREATE TABLE aliases (
        id TEXT PRIMARY KEY,
        picture INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE
    );
    CREATE INDEX aliases_by_picture ON aliases (picture);

    CREATE TABLE places (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        location BLOB NOT NULL,
        occurrence INTEGER NOT NULL,
        stamp TEXT NOT NULL,
        description TEXT NOT NULL,
        picture INTEGER REFERENCES pictures,
        is_due INTEGER NOT NULL DEFAULT 1,  -- its bytes are still to be read
        problem TEXT,                       -- why the last reading failed
        UNIQUE (location, source, occurrence)
    );
    CREATE INDEX places_by_source ON places (source);
    CREATE INDEX places_by_picture ON places (picture);
    CREATE INDEX places_due ON places (problem) WHERE is_due;

    CREATE TABLE changes (
        revision INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,       -- of a place: text or link. Of a picture: added or dropped
        row INTEGER NOT NULL,
        id TEXT                   -- of a dropped picture
    );
    CREATE TRIGGER place_added AFTER INSERT ON places
        BEGIN INSERT INTO changes (kind, row) VALUES ('text', new.row); END;
    CREATE TRIGGER place_dropped AFTER DELETE ON places
        BEGIN INSERT INTO changes (kind, row) VALUES ('text', old.row); END;
    CREATE TRIGGER place_changed AFTER UPDATE ON places
        BEGIN INSERT INTO changes (kind, row)
        VALUES (CASE new.description WHEN old.description THEN 'link' ELSE 'text' END, new.row); END;
    CREATE TRIGGER picture_added AFTER INSERT ON pictures
        BEGIN INSERT INTO changes (kind, row) VALUES ('added', new.row); END;
    CREATE TRIGGER picture_dropped AFTER DELETE ON pictures
        BEGIN INSERT INTO changes (kind, row, id) VALUES ('dropped', old.row, old.id); END;
    """
    for statement in statements.strip().split(";\n"):  # executescript would end the transaction
        db.execute(statement)


def m002_origins_and_embedded_text(db: sqlite3.Connection) -> None:
    # The next `add` reads files once more, for their metadata and for formats that were skipped.
    statements = """
    ALTER TABLE places ADD COLUMN origin BLOB /* where its bytes come from, if not from its location */;
    ALTER TABLE places ADD COLUMN given TEXT /* its source's description, if its picture adds to it */;
    CREATE INDEX places_due_by_origin ON places (coalesce(origin, location)) WHERE is_due;

    ALTER TABLE pictures ADD COLUMN embedded TEXT /* what its metadata says, or NULL if unread */;
    ALTER TABLE pictures ADD COLUMN words TEXT /* those that it shows, or NULL if not looked for */;

    CREATE TABLE notes (
        source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        name TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (source, name)
    );

    ALTER TABLE sources ADD COLUMN last_scan TEXT /* what it left for the next */;

    CREATE TABLE rules (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,       -- what the owner hid by: picture, location or column
        target BLOB NOT NULL,
        UNIQUE (kind, target)
    );
    CREATE TABLE caught (
        look TEXT NOT NULL,
        rule INTEGER NOT NULL REFERENCES rules ON DELETE CASCADE,
        PRIMARY KEY (look, rule)
    );
    CREATE INDEX caught_by_rule ON caught (rule);
    ALTER TABLE places ADD COLUMN is_hidden INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX places_hidden ON places (picture) WHERE is_hidden;

    UPDATE places SET stamp = stamp || ':reread' WHERE CAST(location AS TEXT) NOT LIKE 'http%';
    """
    for statement in statements.strip().split(";\n"):
        db.execute(statement)


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [
    m001_pictures_and_places,
    m002_origins_and_embedded_text,
]
FORMAT = Format(APPLICATION_ID, MIGRATIONS, RESTORE)
