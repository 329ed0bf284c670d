"""From the stage into the log. Rows are sorted first, so that the order of lines decides nothing.

Each step may be repeated, so running an import again completes one that was killed.
"""

from collections.abc import Iterator

from intently.clicks.forgetting import FORGOTTEN
from intently.clicks.imports.formats.records import MOST, SHOWN
from intently.clicks.imports.joining import complete_searches, place_events
from intently.clicks.imports.lists import filled, list_of
from intently.clicks.imports.tally import (
    EXAMPLES,
    LINE_BITS,
    NO_QUERY,
    NOT_SHOWN,
    TOO_OLD,
    WAS_FORGOTTEN,
    Tally,
)
from intently.core.limits import VISITS_LEARNED_FROM, VISITS_OF_A_CLIENT
from intently.core.reports import OnProgress, Progress
from intently.core.visits import number_of
from intently.store.activity.access import SharedDatabase
from intently.store.activity.concepts import put_choice
from intently.store.activity.staging import derive
from intently.store.activity.visits import count_clicks, count_visits, remark_repeats

_VISITS, _EVENTS = 16_000, 50_000  # in one transaction, for which a click may have to wait
_BATCH = "rowid BETWEEN ?1 AND ?2"
_COLUMNS = "id, stamp, text, topic, time, client, shown, skipped, columns, matches, is_narrowed"

_ADD_THINGS = f"INSERT OR IGNORE INTO main.things SELECT * FROM new_things WHERE {_BATCH}"

# A query's visits lie together. Of records that conflict, one with a list wins, and then one with a client.
_SORTED = f"SELECT {_COLUMNS} FROM searches ORDER BY 4, 2, 1, 3, 7 DESC, 6 DESC, 5, 8, 9, 10, 11"
_ADD_VISITS = f"""
INSERT INTO main.visits ({_COLUMNS})
SELECT id, stamp, text, topic, iif(time, time, ?3), nullif(client, ''), nullif(shown, 0), skipped, columns,
    nullif(matches, -1), is_narrowed
FROM new_visits WHERE {_BATCH}
ON CONFLICT DO UPDATE SET shown = filled(shown, excluded.shown) WHERE shown IS NOT excluded.shown"""

# Each total is a visit with one event. Its id puts larger ones first among a query's latest.
_SUMMED = f"""
SELECT printf('%010d-%016x', total, digest) AS id, time, text, topic, is_narrowed, thing, action, total FROM (
    SELECT *, count AS total FROM totals WHERE count UNION ALL
    SELECT *, min(count(*), {MOST}) FROM totals WHERE NOT count GROUP BY digest, origin >> {LINE_BITS}
) ORDER BY topic, 1"""
_ADD_TOTALS = f"""
INSERT OR IGNORE INTO main.visits ({_COLUMNS})
SELECT id, 0, text, topic, iif(time, time, ?3), NULL, NULL, 0, 0, NULL, is_narrowed FROM new_totals
WHERE {_BATCH}"""
_ADD_COUNTS = f"""
INSERT OR IGNORE INTO main.events SELECT row, thing, action, visits.time, 0, total
FROM new_totals CROSS JOIN visits USING (id) WHERE new_totals.{_BATCH} AND row > ?3"""

_IMPRESSIONS = f"""
SELECT visit, '[' || group_concat(printf('[%d,%d,%d]', ordinal, spot, thing)) || ']' AS seen
FROM new_events WHERE action = '{SHOWN}' AND visit GROUP BY visit"""
_ADD_LISTS = f"""
UPDATE visits SET shown = filled(shown, list_of(seen, ?3, skipped))
FROM new_lists WHERE new_lists.{_BATCH} AND row = visit"""

# A product whose photo has changed has another number, but is the same thing to an earlier event.
_ADD_EVENTS = f"""
INSERT OR IGNORE INTO main.events
SELECT visit, thing, action, iif(new.time, new.time, visits.time), coalesce(
    nullif(instr(shown, packed), 0) / 8 + 1 + skipped, iif(ordinal < 0, 0, ordinal + 1 - ?3)), count
FROM new_events AS new CROSS JOIN visits ON row = visit CROSS JOIN named ON number = thing
WHERE new.{_BATCH} AND action != '{SHOWN}' AND (visit > ?4 OR key = '' OR NOT EXISTS (
    SELECT 1 FROM events JOIN main.things ON things.number = events.thing
    WHERE events.visit = new.visit AND events.action = new.action AND things.key = named.key))"""

_NOT_SHOWN = """new_events WHERE visit AND origin IN unchecked AND NOT EXISTS (
    SELECT 1 FROM visits, named WHERE row = visit AND number = thing AND instr(shown, packed))"""

# `work` is what recounting a query costs, so that batches can be even.
_TOUCHED = f"""
SELECT topic, min(count(*), {VISITS_LEARNED_FROM}) + 1 AS work FROM (
    SELECT topic FROM new_visits UNION ALL SELECT topic FROM new_totals UNION ALL
    SELECT topic FROM visits WHERE row IN (SELECT visit FROM new_events WHERE visit <= ?)
) GROUP BY 1"""
_BUSY = f"""
SELECT client, topic FROM visits WHERE client NOT NULL GROUP BY 1, 2
HAVING count(*) > {VISITS_OF_A_CLIENT} AND topic IN (SELECT topic FROM new_topics)"""
_ADD_TOPICS = f"""
INSERT OR IGNORE INTO topics (number, text)
SELECT number, text FROM new_topics CROSS JOIN spelled ON number = topic WHERE new_topics.{_BATCH}"""

_MOST_REPEATING = (
    "SELECT client, count(*) FROM visits WHERE row > ? AND is_repeat GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1"
)


class Merger:
    """`visits` and `events` count those that were new."""

    def __init__(self, db: SharedDatabase, tally: Tally, progress: OnProgress) -> None:
        self._db, self._tally, self._progress, self.visits, self.events = db, tally, progress, 0, 0
        self._before = self._last_visit()
        db.define(filled, list_of, number_of)

    def merge(self, now: int, oldest: int) -> None:
        db, is_old, before = self._db, f"time AND time < {oldest}", self._before
        complete_searches(db)
        for table in ("searches", "acts", "totals"):
            self._drop(TOO_OLD, f"{table} WHERE {is_old}", "it is older than the retention")
        if db.value("SELECT 1 FROM forgotten LIMIT 1"):
            for table in ("searches", "acts"):
                self._drop(WAS_FORGOTTEN, f"{table} WHERE {FORGOTTEN}", "its client has been forgotten since")
        for batch in self._batches("things", "SELECT number, key, picture FROM named", _EVENTS):
            self._write(_ADD_THINGS, *batch)
        self._add_visits(now)
        for batch in self._batches("choices", "SELECT * FROM chosen ORDER BY 1, 2, 3", _VISITS):
            with db.yielding():
                for choice in db.rows(f"SELECT * FROM new_choices WHERE {_BATCH}", *batch):
                    put_choice(db, *choice)

        place_events(db)
        self._skip(NO_QUERY, "new_events WHERE visit IS NULL", "its query is in no log so far")
        first = 0 if db.value("SELECT 1 FROM acts WHERE ordinal = 0 LIMIT 1") else 1
        for batch in self._batches("lists", _IMPRESSIONS, _VISITS // 4):
            self._write(_ADD_LISTS, *batch, first)
        if db.value("SELECT 1 FROM unchecked LIMIT 1"):
            self._drop(NOT_SHOWN, _NOT_SHOWN, "its search did not show that")
        for batch in self._batches("events", None, _EVENTS):
            self.events += self._write(_ADD_EVENTS, *batch, first, before)
        self._recount(before)

    def most_repeating(self) -> tuple[str, int]:
        """The client with the most new visits that do not count, and how many those are."""
        return next(iter(self._db.rows(_MOST_REPEATING, self._before)), ("", 0))

    def _add_visits(self, now: int) -> None:
        db = self._db
        for name, query, sql in (("visits", _SORTED, _ADD_VISITS), ("totals", _SUMMED, _ADD_TOTALS)):
            for batch in self._batches(name, query, _VISITS):
                with db.yielding():
                    last = self._last_visit()
                    db.rows(sql, *batch, now)
                    self.visits += db.value("SELECT count(*) FROM visits WHERE row > ?", last)
                    if name == "totals":
                        db.rows(_ADD_COUNTS, *batch, last)
                        self.events += db.value("SELECT changes()")

    def _recount(self, before: int) -> None:
        db = self._db
        db.rows(f"CREATE TABLE stage.new_topics AS {_TOUCHED}", before)
        for batch in self._batches("repeats", _BUSY, _VISITS // 50):
            with db.yielding():
                remark_repeats(db, db.rows(f"SELECT * FROM new_repeats WHERE {_BATCH}", *batch))
        done, total = 0, db.value("SELECT max(rowid) FROM new_topics") or 0
        while done < total:
            self._progress(Progress("Counting clicks", done, total))
            topics, load = [], 0
            for topic, work in db.rows(
                f"SELECT * FROM new_topics WHERE {_BATCH}", done + 1, done + _VISITS // 3
            ):
                topics.append(topic)
                if (load := load + work) > 2 * _VISITS:
                    break
            with db.yielding():
                db.rows(_ADD_TOPICS, done + 1, done := done + len(topics))
                count_visits(db, topics)
                count_clicks(db, topics)

    def _batches(self, name: str, query: str | None, size: int) -> Iterator[tuple[int, int]]:
        """Stage a query's rows as the table `new_NAME`, and yield the first and last row of each batch."""
        if query:
            derive(self._db, f"new_{name}", query)
        total = self._db.value(f"SELECT max(rowid) FROM new_{name}") or 0
        for start in range(0, total, size):
            self._progress(Progress(f"Adding {name}", start, total))
            yield start + 1, start + size

    def _write(self, sql: str, *parameters: int) -> int:
        with self._db.yielding():
            self._db.rows(sql, *parameters)
            return int(self._db.value("SELECT changes()"))

    def _last_visit(self) -> int:
        return self._db.value("SELECT max(row) FROM visits") or 0

    def _drop(self, kind: str, rows: str, reason: str) -> None:
        self._skip(kind, rows, reason)
        self._db.rows(f"DELETE FROM {rows}")

    def _skip(self, kind: str, rows: str, reason: str) -> None:
        if count := self._db.value(f"SELECT count(DISTINCT origin) FROM {rows}"):
            examples = self._db.rows(f"SELECT DISTINCT origin FROM {rows} ORDER BY 1 LIMIT {EXAMPLES}")
            for at, (origin,) in enumerate(examples):
                self._tally.skip(kind, origin, reason, 0 if at else count)
