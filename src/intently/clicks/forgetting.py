"""Deleting visits, with all that was worked out from them."""

import json
import time
from collections.abc import Iterable
from contextlib import closing

import numpy as np

from intently.clicks.bias import refit
from intently.clicks.recounting import counting_later
from intently.core.errors import BusyError
from intently.core.visits import number_of
from intently.store.activity import access as shared
from intently.store.activity.access import Activity, SharedDatabase, tick
from intently.store.activity.visits import count_clicks, count_visits, remark_repeats
from intently.store.catalogue.records import AMONG, among
from intently.store.database import Database

EVERYTHING = "1"

# Holds for a row, with a client and a time, from before that client was last forgotten.
FORGOTTEN = "time <= (SELECT marks.time FROM forgotten AS marks WHERE digest = number_of(client))"

_EXPIRED = "time < ?"
_BATCH = 2000  # visits in one transaction, so that a click never waits long


def erase(activity: Activity, choice: str, *parameters: object, at_once: bool = True) -> int:
    """Delete the visits that `choice` holds for. Unless `at_once`, their last traces wait for `scrub`."""
    with activity.alone(), closing(activity.connect(waits_for_disk=True)) as db:
        if choice == EVERYTHING:  # so that nothing is counted again for each batch
            with counting_later(db):
                with db.transaction():
                    db.rows("DELETE FROM topics")
                    if db.rows("DELETE FROM strays RETURNING 1"):
                        shared.set_setting(db, "is erasing", True)
                count = _delete(db, choice)
        else:
            count = _delete(db, choice, *parameters)
        if at_once:
            scrub(activity, db)
        elif count:
            refit(db)
    return count


def mark_forgotten(db: Database, marks: Iterable[tuple[int, int]]) -> None:
    """By the digest of a client's id, the time up to which its visits must not come back from other logs."""
    sql = "INSERT INTO forgotten VALUES (?, ?) ON CONFLICT DO UPDATE SET time = max(time, excluded.time)"
    with db.transaction():
        db.each(sql, marks)


def forget_marked(db: SharedDatabase) -> int:
    """Delete the visits of the clients that were forgotten in another log. It needs the log's turn."""
    if not db.value("SELECT 1 FROM forgotten LIMIT 1"):
        return 0
    db.define(number_of)
    clients = db.rows(
        "SELECT client FROM (SELECT DISTINCT client FROM visits WHERE client NOT NULL) "
        "WHERE number_of(client) IN (SELECT digest FROM forgotten)"
    )
    return _delete(db, f"client {AMONG} AND {FORGOTTEN}", json.dumps([client for (client,) in clients]))


def scrub(activity: Activity, db: SharedDatabase) -> None:
    """Leave no byte of the visits that were forgotten, even by a process that was then killed."""
    if not shared.setting(db, "is erasing"):
        return
    _sweep(db)
    db.rows("VACUUM")  # SQLite zeroes a deleted row, but not the copies left where pages were split
    deadline = time.monotonic() + shared.PATIENCE_SECONDS
    while db.value("PRAGMA wal_checkpoint(TRUNCATE)"):  # or the old pages stay in the write-ahead log
        if time.monotonic() > deadline:
            raise BusyError(
                f"the visits are forgotten, but their bytes stay while another program reads "
                f"{activity.path}; close it, and forget again"
            )
        time.sleep(0.02)
    db.rows("DELETE FROM settings WHERE name = 'is erasing'")


def expire(db: SharedDatabase, oldest: int) -> None:
    for table in ("strays", "forgotten"):
        db.rows(f"DELETE FROM {table} WHERE {_EXPIRED}", oldest)
    if _delete(db, _EXPIRED, oldest):
        _sweep(db)
        db.rows("PRAGMA main.wal_checkpoint(TRUNCATE)")


def _delete(db: SharedDatabase, choice: str, *parameters: object) -> int:
    count, sql = 0, f"SELECT row FROM visits WHERE {choice} LIMIT {_BATCH}"
    while db.value(sql, *parameters):
        with db.yielding():
            gone = db.rows(f"DELETE FROM visits WHERE row IN ({sql}) RETURNING client, topic", *parameters)
            count, topics = count + len(gone), {topic for _, topic in gone}
            if choice != EVERYTHING:
                remark_repeats(db, {pair for pair in gone if pair[0]})
            if choice != _EXPIRED:
                shared.set_setting(db, "is erasing", True)
            count_visits(db, topics)
            count_clicks(db, topics)
            db.rows(
                f"DELETE FROM topics WHERE number {AMONG} AND NOT visits AND NOT EXISTS ("
                "SELECT 1 FROM visits WHERE topic = number AND is_narrowed)",
                among(topics),
            )
            db.rows("DELETE FROM settings WHERE name IN ('bias', 'fitted')")
            tick(db, "edition"), tick(db, "forgettings")
    return count


def _sweep(db: SharedDatabase) -> None:
    """Take out the things that no visit names any more, and fit the position bias to what is left."""
    unused = {number for (number,) in db.rows("SELECT number FROM things")}
    last = _strike_shown(db, unused, 0)
    with db.transaction():
        _strike_shown(db, unused, last)
        if unused:
            sql = f"DELETE FROM things WHERE number {AMONG} AND number NOT IN (SELECT thing FROM events)"
            db.rows(sql, among(unused))
    refit(db)


def _strike_shown(db: SharedDatabase, unused: set[int], last: int) -> int:
    sql = f"SELECT row, shown FROM visits WHERE row > ? AND shown NOT NULL ORDER BY row LIMIT {_BATCH}"
    while unused and (rows := db.rows(sql, last)):
        unused.difference_update(np.frombuffer(b"".join(shown for _, shown in rows), "<i8").tolist())
        last = rows[-1][0]
    return last
