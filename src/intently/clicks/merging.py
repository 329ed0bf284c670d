"""From the stage into the log. Rows are sorted first, so that the order of lines decides nothing.

Each step may be repeated, so running an import again completes one that was killed.
"""

from collections.abc import Iterator

from intently.clicks.formats.records import MOST, SHOWN
from intently.clicks.lists import filled, list_of
from intently.clicks.tally import EXAMPLES, NO_QUERY, TOO_OLD, Tally
from intently.core.limits import VISITS_OF_A_CLIENT
from intently.core.reports import OnProgress, Progress
from intently.store.activity import SharedDatabase
from intently.store.visits import count_clicks, count_visits, remark_repeats

_VISITS, _EVENTS = 8000, 30_000  # in one transaction, for which a click may have to wait


class Merger:
    def __init__(self, db: SharedDatabase, now: int, oldest: int, tally: Tally, progress: OnProgress) -> None:
        self._db, self._now, self._oldest, self._tally, self._progress = db, now, oldest, tally, progress
        db.define(filled, list_of)

    def merge(self) -> tuple[int, int]:
        """Returns how many visits and events were new."""
        self._spread_totals()
        self._complete_searches()
        for batch in self._batches("things", "SELECT number, key, picture FROM named", _EVENTS):
            with self._db.yielding():
                self._db.rows(f"INSERT OR IGNORE INTO main.things SELECT * FROM {batch}")
        before = self._db.value("SELECT max(row) FROM visits") or 0
        visits = self._add_visits()
        self._place_events()
        self._add_lists()
        events = self._add_events(before)
        self._count()
        return visits, events

    def _spread_totals(self) -> None:
        """Each total is a visit with one event. Its id puts larger ones first among a query's latest."""
        self._db.rows(
            "CREATE TABLE stage.summed AS SELECT printf('%010d-%016x', total, digest) AS id, * FROM ("
            f"SELECT *, iif(count, count, min(count(*), {MOST})) AS total "
            "FROM totals GROUP BY digest, count, file)"
        )
        self._db.rows(
            "INSERT INTO searches SELECT id, 0, text, topic, time, '', 0, 0, 0, -1, is_narrowed, origin "
            "FROM summed"
        )
        self._db.rows(
            "INSERT INTO acts SELECT id, time, '', thing, action, -1, total, 0, origin FROM summed "
            "WHERE NOT time OR time >= ?",
            self._oldest,
        )

    def _complete_searches(self) -> None:
        """One that lacks a time or a client takes its events'. Then those past the retention go."""
        db, lacking = self._db, "(NOT time OR client = '')"
        told = "(time OR client != '')"
        if db.value(f"SELECT 1 FROM searches WHERE {lacking} LIMIT 1") and db.value(
            f"SELECT 1 FROM acts WHERE {told} LIMIT 1"
        ):
            db.rows(
                "UPDATE searches SET time = iif(time, time, earliest), "
                "client = iif(client = '', sole, client) "
                "FROM (SELECT search, coalesce(min(nullif(time, 0)), 0) AS earliest, "
                "iif(min(client) = max(client), min(client), '') AS sole FROM acts GROUP BY 1) "
                f"WHERE search = id AND {lacking}"
            )
        old = f"time AND time < {self._oldest}"
        self._skip(TOO_OLD, f"searches WHERE {old}", "the search is older than the retention")
        db.rows(f"DELETE FROM searches WHERE {old}")

    def _add_visits(self) -> int:
        """Of records that conflict, the fullest wins."""
        db, added = self._db, 0
        columns = "id, stamp, text, topic, time, client, shown, skipped, columns, matches, is_narrowed"
        order = "1, 2, 3, length(shown) DESC, 6 DESC, 5, 7, 8, 9, 10, 11"
        for batch in self._batches("visits", f"SELECT {columns} FROM searches ORDER BY {order}", _VISITS):
            with self._db.yielding():
                last = db.value("SELECT max(row) FROM visits") or 0
                db.rows(
                    f"INSERT INTO main.visits ({columns}) SELECT id, stamp, text, topic, iif(time, time, ?), "
                    "nullif(client, ''), nullif(shown, 0), skipped, columns, nullif(matches, -1), "
                    f"is_narrowed FROM {batch} "
                    "ON CONFLICT DO UPDATE SET shown = filled(shown, excluded.shown) "
                    "WHERE shown IS NOT excluded.shown",
                    self._now,
                )
                added += db.value("SELECT count(*) FROM visits WHERE row > ?", last)
        return added

    def _place_events(self) -> None:
        """Where an id was used again, an event goes to its client's visit, and to the latest before it."""
        db = self._db
        db.rows(
            "CREATE TABLE stage.reused AS SELECT row, id, time, client, text, stamp FROM visits WHERE id IN ("
            "SELECT id FROM visits GROUP BY id HAVING count(*) > 1)"
        )
        db.rows("CREATE INDEX stage.reused_by_time ON reused (id, time, text, stamp)")
        db.rows("CREATE INDEX stage.reused_by_client ON reused (id, client, time, text, stamp)")
        choices = ", ".join(
            f"(SELECT row FROM reused WHERE id = search {whose} {when} LIMIT 1)"
            for whose in ("AND client = acts.client", "")
            for when in (
                "AND time <= acts.time ORDER BY time DESC, text DESC, stamp DESC",
                "ORDER BY time, text, stamp",
            )
        )
        db.rows(
            "CREATE TABLE stage.placed AS SELECT iif(search IN (SELECT id FROM reused), "
            f"coalesce({choices}), (SELECT row FROM visits WHERE id = search)) AS visit, "
            "thing, action, time, ordinal, count, spot, origin FROM acts ORDER BY 1, 2, 3, 4, 5, 6"
        )
        old = f"time AND time < {self._oldest}"
        self._skip(TOO_OLD, f"placed WHERE visit IS NULL AND {old}", "the event is older than the retention")
        self._skip(NO_QUERY, f"placed WHERE visit IS NULL AND NOT ({old})", "its query is in no log so far")
        self._first = 0 if db.value("SELECT 1 FROM acts WHERE ordinal = 0 LIMIT 1") else 1

    def _add_lists(self) -> None:
        impressions = (
            "SELECT visit, '[' || group_concat(printf('[%d,%d,%d]', ordinal, spot, thing)) || ']' AS seen "
            f"FROM placed WHERE action = '{SHOWN}' AND visit GROUP BY visit"
        )
        for batch in self._batches("lists", impressions, _VISITS // 4):
            with self._db.yielding():
                self._db.rows(
                    "UPDATE visits SET shown = filled(shown, list_of(seen, ?, skipped)) "
                    f"FROM (SELECT * FROM {batch}) WHERE row = visit",
                    self._first,
                )

    def _add_events(self, before: int) -> int:
        """A product whose photo has changed has another number, but is the same thing to an earlier event."""
        added = 0
        for batch in self._ranges("events", "placed", _EVENTS):
            with self._db.yielding():
                self._db.rows(
                    "INSERT OR IGNORE INTO main.events SELECT visit, thing, action, "
                    "iif(new.time, new.time, visits.time), "
                    "iif(instr(shown, packed), instr(shown, packed) / 8 + 1 + skipped, "
                    f"iif(ordinal < 0, 0, ordinal + 1 - ?1)), count FROM (SELECT * FROM {batch}) AS new "
                    "CROSS JOIN visits ON row = visit CROSS JOIN named ON number = thing "
                    f"WHERE action != '{SHOWN}' AND (visit > ?2 OR key = '' OR NOT EXISTS ("
                    "SELECT 1 FROM events JOIN main.things ON things.number = events.thing "
                    "WHERE events.visit = new.visit AND events.action = new.action "
                    "AND things.key = named.key))",
                    *(self._first, before),
                )
                added += self._db.value("SELECT changes()")
        return added

    def _count(self) -> None:
        db = self._db
        db.rows("CREATE TABLE stage.touched (topic INTEGER PRIMARY KEY, weight)")
        db.rows(
            "INSERT INTO touched SELECT topic, count(*) FROM (SELECT topic FROM searches UNION ALL "
            "SELECT topic FROM visits WHERE row IN (SELECT visit FROM placed)) GROUP BY 1"
        )
        busy = (
            "SELECT client, topic FROM visits WHERE client NOT NULL GROUP BY 1, 2 "
            f"HAVING count(*) > {VISITS_OF_A_CLIENT} AND topic IN (SELECT topic FROM touched)"
        )
        for batch in self._batches("repeats", busy, _VISITS // 50):
            with self._db.yielding():
                remark_repeats(db, db.rows(f"SELECT * FROM {batch}"))
        sql = "SELECT topic, min(weight, 1000) FROM touched WHERE topic >= ? ORDER BY 1 LIMIT ?"
        start = -(1 << 63)
        while rows := db.rows(sql, start, _VISITS // 2):
            topics, work = [], 0
            for topic, weight in rows:
                topics.append(topic)
                if (work := work + weight) > _VISITS:
                    break
            with db.yielding():
                db.rows(
                    "INSERT OR IGNORE INTO topics (number, text) SELECT number, text FROM touched "
                    "JOIN spelled ON number = topic WHERE topic BETWEEN ? AND ?",
                    *(topics[0], topics[-1]),
                )
                count_visits(db, topics)
                count_clicks(db, topics)
            start = topics[-1] + 1

    def _batches(self, name: str, query: str, size: int) -> Iterator[str]:
        self._db.rows(f"CREATE TABLE stage.new_{name} AS {query}")
        return self._ranges(name, f"new_{name}", size)

    def _ranges(self, name: str, table: str, size: int) -> Iterator[str]:
        """What follows FROM for each part of a staged table."""
        total = self._db.value(f"SELECT max(rowid) FROM {table}") or 0
        for start in range(0, total, size):
            self._progress(Progress(f"Adding {name}", start, total))
            yield f"{table} WHERE rowid > {start} AND rowid <= {start + size}"

    def _skip(self, kind: str, rows: str, reason: str) -> None:
        if count := self._db.value(f"SELECT count(DISTINCT origin) FROM {rows}"):
            examples = self._db.rows(f"SELECT DISTINCT origin FROM {rows} ORDER BY 1 LIMIT {EXAMPLES}")
            for at, (origin,) in enumerate(examples):
                self._tally.skip(kind, origin, reason, 0 if at else count)
