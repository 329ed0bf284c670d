"""Adding visits and events to the log, each time within a transaction, and looking them up."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from intently.core.limits import VISITS_LEARNED_FROM, VISITS_OF_A_CLIENT
from intently.core.visits import Thing, Visit
from intently.store.activity.access import tick
from intently.store.catalogue.records import AMONG, among
from intently.store.database import Database

COUNTED = "NOT (is_narrowed OR is_repeat)"
NEWEST_FIRST = "ORDER BY time DESC, id DESC"

_LATEST = f"FROM visits WHERE topic = topics.number AND {COUNTED} {NEWEST_FIRST} LIMIT {VISITS_LEARNED_FROM}"
_HAS_EVENTS = "EXISTS (SELECT 1 FROM events WHERE visit = row)"
_BEST_FIRST = f"ORDER BY {_HAS_EVENTS} DESC, time DESC, id DESC"

# What a row of `topics` comes to.
VISITS_AND_PEOPLE = f"(SELECT count(*), count(DISTINCT client) FROM (SELECT client {_LATEST}))"
CLICKED_AT = f"(SELECT time FROM (SELECT row, time {_LATEST}) WHERE {_HAS_EVENTS} LIMIT 1)"
FAVOURITES = (
    "SELECT number, thing, count(DISTINCT visit) FROM topics, events "
    f"WHERE {{}} AND visit IN (SELECT row {_LATEST}) AND action != 'dislike' GROUP BY 1, 2"
)


class Page(NamedTuple):
    row: int
    topic: int
    shown: dict[int, int]  # the things' numbers by position, counted from 1
    client: str
    is_repeat: bool


def page_with_id(db: Database, id: str) -> Page | None:
    """The latest, if the id was used again."""
    sql = "SELECT row, topic, shown, skipped, client, is_repeat FROM visits WHERE id = ? ORDER BY time DESC"
    for row, topic, listed, skipped, *rest in db.rows(f"{sql} LIMIT 1", id):
        return Page(
            row, topic, dict(enumerate(np.frombuffer(listed or b"", "<i8").tolist(), skipped + 1)), *rest
        )
    return None


def things_numbered(db: Database, numbers: Iterable[int]) -> dict[int, Thing]:
    rows = db.rows(f"SELECT number, key, picture FROM things WHERE number {AMONG}", among(numbers))
    return {number: Thing(key, picture) for number, key, picture in rows}


def put_things(db: Database, things: Iterable[Thing]) -> None:
    db.each("INSERT OR IGNORE INTO things VALUES (?, ?, ?)", ((each.number, *each) for each in things))


def put_topics(db: Database, topics: Iterable[tuple[int, str]]) -> None:
    db.each("INSERT OR IGNORE INTO topics (number, text) VALUES (?, ?)", topics)


def put_visit(db: Database, visit: Visit) -> None:
    names, marks = ", ".join(Visit._fields), ", ".join("?" * len(visit))
    db.rows(f"INSERT OR IGNORE INTO visits ({names}) VALUES ({marks})", *visit)


def put_event(db: Database, visit: int, thing: int, action: str, time: int, position: int) -> None:
    db.rows("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, 1)", visit, thing, action, time, position)


def mark_repeats(db: Database, pairs: Iterable[tuple[str, int]]) -> None:
    """Of a client's visits on a topic only a few count, so that it cannot crowd the others out."""
    own = "client = ?1 AND topic = ?2 AND is_repeat = 0 AND NOT is_narrowed"
    db.each(
        f"UPDATE visits SET is_repeat = 1 WHERE row IN (SELECT row FROM visits WHERE {own} "
        f"{_BEST_FIRST} LIMIT -1 OFFSET {VISITS_OF_A_CLIENT})",
        pairs,
    )


def remark_repeats(db: Database, pairs: Iterable[tuple[str, int]]) -> None:
    """Mark them afresh, among all the client's visits, when some have gone or have gained events."""
    own = "client = ?1 AND topic = ?2 AND NOT is_narrowed"
    best = f"SELECT row FROM visits WHERE {own} {_BEST_FIRST} LIMIT {VISITS_OF_A_CLIENT}"
    db.each(
        f"UPDATE visits SET is_repeat = NOT is_repeat WHERE {own} AND is_repeat = (row IN ({best}))", pairs
    )


def count_visits(db: Database, topics: Iterable[int]) -> None:
    db.rows(f"UPDATE topics SET (visits, people) = {VISITS_AND_PEOPLE} WHERE number {AMONG}", among(topics))


def count_clicks(db: Database, topics: Iterable[int]) -> None:
    """Work out again what these topics' events come to. Searches see by the version that it has changed."""
    numbers = among(topics)
    db.rows(f"DELETE FROM favourites WHERE topic {AMONG}", numbers)
    db.rows(f"INSERT INTO favourites {FAVOURITES.format(f'number {AMONG}')}", numbers)
    sql = f"UPDATE topics SET version = ?, clicked_at = {CLICKED_AT} WHERE number {AMONG}"
    db.rows(sql, tick(db, "version"), numbers)
