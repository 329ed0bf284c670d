"""The format of activity.db, as numbered migrations. One that has been released never changes."""

import sqlite3
from collections.abc import Callable

from intently.store.database import Format

APPLICATION_ID = 0x496E7461  # "Inta"


def m001_visits_and_events(db: sqlite3.Connection) -> None:
    statements = f"""
    PRAGMA application_id = {APPLICATION_ID};

    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

    CREATE TABLE things (number INTEGER PRIMARY KEY, key TEXT NOT NULL, picture TEXT NOT NULL);

    CREATE TABLE visits (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL,
        stamp INTEGER NOT NULL,   -- its time as given, or 0
        text TEXT NOT NULL,
        topic INTEGER NOT NULL,
        time INTEGER NOT NULL,    -- milliseconds since 1970
        client TEXT,
        shown BLOB,               -- the things' numbers, as little-endian int64
        skipped INTEGER NOT NULL,
        columns INTEGER NOT NULL,
        matches INTEGER,
        is_narrowed INTEGER NOT NULL,
        is_repeat INTEGER NOT NULL DEFAULT 0,  -- its client has enough others on this topic
        UNIQUE (id, stamp, text)
    );
    CREATE INDEX visits_counted ON visits (topic, time, id, client) WHERE NOT (is_narrowed OR is_repeat);
    CREATE INDEX visits_narrowed ON visits (topic) WHERE is_narrowed;
    CREATE INDEX visits_by_time ON visits (time);
    CREATE INDEX visits_by_client ON visits (client, topic, is_repeat) WHERE client NOT NULL;

    CREATE TABLE events (
        visit INTEGER NOT NULL REFERENCES visits ON DELETE CASCADE,
        thing INTEGER NOT NULL,
        action TEXT NOT NULL,
        time INTEGER NOT NULL,
        position INTEGER NOT NULL,  -- from 1, or 0 if it was not given
        count INTEGER NOT NULL,     -- above 1 only in logs of totals
        PRIMARY KEY (visit, thing, action)
    ) WITHOUT ROWID;

    CREATE TABLE topics (         -- all but its text is worked out from its latest visits
        number INTEGER PRIMARY KEY,
        text TEXT NOT NULL,
        version INTEGER NOT NULL DEFAULT 0,
        clicked_at INTEGER,       -- the time of its latest visit that has an event
        visits INTEGER NOT NULL DEFAULT 0,
        people INTEGER NOT NULL DEFAULT 0,
        space TEXT,               -- of the vector
        vector BLOB               -- little-endian float16
    );
    CREATE INDEX topics_shared ON topics (visits DESC, text, people) WHERE people >= 3;

    CREATE TABLE favourites (     -- worked out likewise
        topic INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
        thing INTEGER NOT NULL,
        clicks INTEGER NOT NULL,
        PRIMARY KEY (topic, thing)
    ) WITHOUT ROWID;
    CREATE INDEX favourites_by_thing ON favourites (thing, clicks);

    CREATE TABLE choices (        -- the concept that a visit's searcher chose
        visit INTEGER PRIMARY KEY REFERENCES visits ON DELETE CASCADE,
        topic INTEGER NOT NULL,
        concept TEXT NOT NULL
    );
    CREATE INDEX choices_by_topic ON choices (topic);

    CREATE TABLE concepts (       -- this and the rest are the owner's, and no part of the log
        key TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        prompt TEXT NOT NULL,
        opposite TEXT NOT NULL,
        version INTEGER NOT NULL,
        is_removed INTEGER NOT NULL
    );

    CREATE TABLE answers (
        row INTEGER PRIMARY KEY,  -- a later answer has a higher one
        concept TEXT NOT NULL,
        picture TEXT NOT NULL,    -- its id at the time
        answer INTEGER,           -- NULL if it was skipped
        UNIQUE (concept, picture)
    );

    CREATE TABLE links (
        keyword TEXT NOT NULL,
        concept TEXT NOT NULL,
        weight REAL NOT NULL,
        PRIMARY KEY (keyword, concept)
    ) WITHOUT ROWID;
    """
    _run(db, statements)


def m002_read_only_servers(db: sqlite3.Connection) -> None:
    statements = """
    CREATE TABLE strays (         -- events on visits that another read-only server logged
        visit TEXT NOT NULL,
        name TEXT NOT NULL,
        action TEXT NOT NULL,
        time INTEGER NOT NULL,
        position INTEGER NOT NULL,
        PRIMARY KEY (visit, name, action)
    ) WITHOUT ROWID;

    CREATE TABLE forgotten (      -- kept only once there are snapshots, whose servers have logs too
        digest INTEGER PRIMARY KEY,  -- of a client's id
        time INTEGER NOT NULL
    );
    """
    _run(db, statements)


def _run(db: sqlite3.Connection, statements: str) -> None:
    for statement in statements.strip().split(";\n"):  # executescript would end the transaction
        db.execute(statement)


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [m001_visits_and_events, m002_read_only_servers]
FORMAT = Format(
    APPLICATION_ID,
    MIGRATIONS,
    "restore it from a backup, or delete it to go on without its clicks and settings, and without the "
    "concepts that you taught",
)
