"""Splitting a copy of a log by time."""

import heapq
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime

import numpy as np

from intently.clicks.bias import refit
from intently.core.errors import QueryError
from intently.core.visits import WORTH, iso_time, number_of
from intently.store.activity.visits import COUNTED, count_clicks, count_visits, remark_repeats
from intently.store.catalogue.records import AMONG, among
from intently.store.database import Database

Split = float | str | date

_MOST_VISITS = 20_000


@dataclass(frozen=True, slots=True)
class HeldOut:
    """One page that was shown after the split."""

    text: str
    topic: int
    client: str | int  # a visit without a client is one of its own
    shown: bytes
    skipped: int
    columns: int
    weight: float  # a client's visits on one query share a weight of 1
    worths: dict[int, float]  # of its clicks, by their places in the list


@dataclass(frozen=True, slots=True)
class Later:
    """The held-out part of a log."""

    since: int
    count: int
    visits: list[HeldOut]  # those that list known results, or a sample of them, in a random order
    share: float  # of all its visits, that those stand for
    notes: list[str]


def split_off(db: Database, split: float | datetime, oldest: int, seed: int) -> Later:
    """Takes the later visits out of the log."""
    since = _time_of_split(db, split, oldest)
    later = "FROM visits WHERE time >= ? AND stamp != 0"
    count = db.value(f"SELECT count(*) {later}", since)
    listed = db.value(f"SELECT avg(shown NOT NULL AND NOT is_narrowed) {later} AND NOT is_repeat", since) or 0
    untimed = db.value("SELECT count(*) FROM visits WHERE stamp = 0")
    visits = _held_out(db, since, seed)
    known = [visit for visit in visits if np.count_nonzero(numbers_in(visit.shown)) > 1]
    _keep_earlier(db, oldest, since)
    notes = [f"Visits without a time are left out: {untimed:,}."] if untimed else []
    return Later(since, count, known, listed * len(known) / max(len(visits), 1), notes)


def read_split(split: Split) -> float | datetime:
    """The share to hold out, or the time from which to."""
    text = str(split).strip()
    with suppress(ValueError):
        if 0 < (share := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) < 1:
            return share
    with suppress(ValueError):
        time = datetime.fromisoformat(text)
        return time.replace(tzinfo=time.tzinfo or UTC)
    raise QueryError(
        f"a split is the share to hold out, such as 0.2, or a date such as 2026-03-01; not {text!r}"
    )


def _time_of_split(db: Database, split: float | datetime, oldest: int) -> int:
    """Refuses a log that cannot be replayed."""
    [(visits, listed, timed, first, last)] = db.rows(
        "SELECT count(*), count(shown), total(stamp != 0 AND shown NOT NULL), "
        "min(time) FILTER (WHERE stamp != 0), max(time) FILTER (WHERE stamp != 0) "
        "FROM visits WHERE time >= ?",
        oldest,
    )
    if not visits:
        raise QueryError("the log holds no searches; name a log's files, or import them with intently learn")
    if not listed:
        raise QueryError(
            "the log has only clicks or their totals, and a replay needs the lists that were shown"
        )
    if not timed:
        raise QueryError(
            "the log's searches have no times, so it cannot be split into earlier and later ones"
        )
    if isinstance(split, datetime):
        time = round(split.timestamp() * 1000)
    else:
        sql = (
            "SELECT time FROM visits WHERE stamp != 0 AND shown NOT NULL ORDER BY time DESC LIMIT 1 OFFSET ?"
        )
        time = db.value(sql, max(round(timed * split) - 1, 0))
    if not first < time <= last:
        raise QueryError(
            f"the log runs from {iso_time(first)} to {iso_time(last)}, so this split leaves one part empty"
        )
    return time


def _held_out(db: Database, since: int, seed: int) -> list[HeldOut]:
    """A client's visits on one query are drawn together."""
    sql = (
        "SELECT row, text, topic, client, id, shown, skipped, columns FROM visits "
        f"WHERE time >= ? AND stamp != 0 AND shown NOT NULL AND {COUNTED}"
    )
    rows = heapq.nsmallest(
        _MOST_VISITS,
        db.stream(sql, since),
        key=lambda row: (number_of(f"{seed} {row[2]} {row[3] or row[4]}"), row[4]),
    )
    actions = defaultdict[int, dict[int, list[float]]](lambda: defaultdict(list))
    sql = f"SELECT visit, thing, action FROM events WHERE visit {AMONG}"
    for visit, thing, action in db.stream(sql, among(row[0] for row in rows)):
        actions[visit][thing].append(WORTH[action])
    repeats = Counter((client or row, topic) for row, _, topic, client, *_ in rows)
    return [
        HeldOut(
            *(text, topic, client or row, shown, skipped, columns),
            *(1 / repeats[client or row, topic], _worths(shown, actions[row])),
        )
        for row, text, topic, client, _, shown, skipped, columns in rows
    ]


def _keep_earlier(db: Database, oldest: int, until: int) -> None:
    """Leave no trace of other visits, not even in which queries count as kin.

    Those without a time go too, since they may be later ones.
    """
    others = f"stamp = 0 OR time NOT BETWEEN {oldest} AND {until - 1}"
    db.rows("PRAGMA secure_delete = OFF")
    with db.transaction():
        repeaters = db.rows("SELECT DISTINCT client, topic FROM visits WHERE is_repeat")
        topics = [topic for (topic,) in db.rows(f"SELECT DISTINCT topic FROM visits WHERE {others}")]
        db.rows(f"DELETE FROM visits WHERE {others}")
        remark_repeats(db, repeaters)
        count_visits(db, topics)
        count_clicks(db, topics)
    refit(db)


def numbers_in(shown: bytes) -> list[int]:
    return list(np.frombuffer(shown, "<i8").tolist())


def _worths(shown: bytes, actions: dict[int, list[float]]) -> dict[int, float]:
    numbers = numbers_in(shown) if actions else []
    return {
        numbers.index(thing): max(worths)
        for thing, worths in actions.items()
        if thing and thing in numbers and min(worths) > 0
    }
