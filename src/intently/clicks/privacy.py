"""Whether visits are logged, for how long they are kept, and forgetting them."""

import time

from intently.clicks.bias import refit
from intently.core.errors import QueryError
from intently.core.limits import MAX_RETENTION_DAYS
from intently.core.visits import DAY
from intently.store.activity import Activity, set_setting, tick
from intently.store.database import Database
from intently.store.records import AMONG, among
from intently.store.visits import count_clicks, count_visits

USUAL_RETENTION_DAYS = 730

_BATCH = 2000  # visits in one transaction, so that a click never waits long


def now() -> int:
    return time.time_ns() // 1_000_000


def is_on(activity: Activity) -> bool:
    return bool(activity.setting("is on", True))


def retention_days(activity: Activity) -> int:
    return int(activity.setting("retention", USUAL_RETENTION_DAYS))


def oldest_kept(activity: Activity) -> int:
    return now() - retention_days(activity) * DAY


def configure(activity: Activity, on: bool | None, days: int | None) -> None:
    if days is not None and not (isinstance(days, int) and 1 <= days <= MAX_RETENTION_DAYS):
        raise QueryError(f"visits are kept for a whole number of days, from 1 to {MAX_RETENTION_DAYS:,}")
    for name, value in (("is on", on), ("retention", days)):
        if value is not None:
            set_setting(activity.writer, name, value)


def forget(db: Database, choice: str, *parameters: object) -> int:
    """Delete the visits that `choice` holds for, and all that was worked out from them."""
    count, sql = 0, f"SELECT row FROM visits WHERE {choice} LIMIT {_BATCH}"
    while db.value(sql, *parameters):
        with db.transaction():
            gone = db.rows(f"DELETE FROM visits WHERE row IN ({sql}) RETURNING topic", *parameters)
            count, topics = count + len(gone), {topic for (topic,) in gone}
            count_visits(db, topics)
            count_clicks(db, topics)
            db.rows(f"DELETE FROM topics WHERE number {AMONG} AND NOT visits", among(topics))
            db.rows("DELETE FROM settings WHERE name IN ('bias', 'fitted')")
            tick(db, "edition"), tick(db, "forgettings")
    if count:
        db.rows("DELETE FROM things WHERE NOT EXISTS (SELECT 1 FROM visits)")
        refit(db)
        db.rows("PRAGMA wal_checkpoint(TRUNCATE)")  # or the old pages would stay in the write-ahead log
    return count
