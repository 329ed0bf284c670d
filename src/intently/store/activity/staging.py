"""A log that is being imported, in a passing database beside activity.db, where it is sorted and joined."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from intently.store.activity.access import Activity, SharedDatabase
from intently.store.database import Database

# A time of 0, a client of '', and `matches` or an ordinal of -1 are not given: Python binds NULL slowly.
# An origin says which file and line a row came from.
_TABLES = """
searches (id, stamp, text, topic, time, client, shown, skipped, columns, matches, is_narrowed, origin)
acts (search, time, client, thing, action, ordinal, count, spot, origin)
totals (count, digest, time, text, topic, is_narrowed, thing, action, origin)
named (number INTEGER PRIMARY KEY, key, picture, packed)
spelled (number INTEGER PRIMARY KEY, text)
chosen (id, stamp, concept)
unchecked (origin INTEGER PRIMARY KEY)
forgettings (digest, time)
"""
_CACHE_KIB, _SORT_KIB = 80 << 10, 2 << 10


@contextmanager
def staging(activity: Activity) -> Iterator[SharedDatabase]:
    """A connection to the log, with the empty tables of `stage` attached."""
    with activity.alone(), closing(activity.connect()) as db:
        db.rows("ATTACH ? AS stage", bytes(activity.stage))
        # It keeps a journal, without which SQLite cannot back out of a statement that finds the disk full.
        for pragma in ("page_size = 16384", "synchronous = OFF", "secure_delete = OFF"):
            db.rows(f"PRAGMA stage.{pragma}")
        db.rows(f"PRAGMA main.cache_size = -{_CACHE_KIB}")
        db.rows(f"PRAGMA stage.cache_size = -{_CACHE_KIB // 8}")
        db.rows("PRAGMA wal_autocheckpoint = 50000")  # pages that many batches change are copied once
        db.rows("PRAGMA threads = 2")  # for sorting
        for table in _TABLES.strip().splitlines():
            db.rows(f"CREATE TABLE stage.{table}")
        yield db
        db.rows("PRAGMA main.wal_checkpoint(TRUNCATE)")


def derive(db: Database, table: str, query: str) -> None:
    """SQLite sorts in runs as long as its cache, and short runs are quicker: they fit the processor's."""
    db.rows(f"PRAGMA main.cache_size = -{_SORT_KIB}")
    db.rows(f"CREATE TABLE stage.{table} AS {query}")
    db.rows(f"PRAGMA main.cache_size = -{_CACHE_KIB}")


def stage(db: Database, **tables: list[tuple[object, ...]]) -> None:
    db.rows("BEGIN")  # not IMMEDIATE, which would lock the log too
    for table, rows in tables.items():
        if rows:
            db.each(f"INSERT OR IGNORE INTO stage.{table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    db.rows("COMMIT")
