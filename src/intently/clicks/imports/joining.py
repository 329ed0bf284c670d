"""Joining staged events to their searches."""

from intently.store.activity.staging import derive
from intently.store.database import Database

_LACKING = "(NOT time OR client = '')"
_COMPLETE = f"""
UPDATE searches SET time = iif(time, time, earliest), client = iif(client = '', sole, client) FROM (
    SELECT search, coalesce(min(nullif(time, 0)), 0) AS earliest,
        iif(min(client) = max(client), min(client), '') AS sole
    FROM acts WHERE search IN (SELECT id FROM searches WHERE {_LACKING}) GROUP BY 1
) WHERE search = id AND {_LACKING}"""

_REUSED = """
CREATE TABLE stage.reused AS SELECT row, id, time, client, text, stamp FROM visits
WHERE id IN (SELECT id FROM visits GROUP BY id HAVING count(*) > 1)"""
_CHOICES = ", ".join(
    f"(SELECT row FROM reused WHERE id = search {whose} {when} LIMIT 1)"
    for whose in ("AND client = acts.client", "")
    for when in (
        "AND time <= acts.time ORDER BY time DESC, text DESC, stamp DESC",
        "ORDER BY time, text, stamp",
    )
)
_PLACE = f"""
CREATE TABLE stage.placed AS SELECT
    iif(search IN (SELECT id FROM reused), coalesce({_CHOICES}), (SELECT row FROM visits WHERE id = search))
    AS visit, thing, action, time, ordinal, count, spot, origin
FROM acts"""


def complete_searches(db: Database) -> None:
    """One that lacks a time takes its earliest event's, and one that lacks a client its events' own."""
    if db.value(f"SELECT 1 FROM searches WHERE {_LACKING} LIMIT 1"):
        db.rows(_COMPLETE)


def place_events(db: Database) -> None:
    """Where an id was used again, an event goes to its own client's visit, and to the latest before it."""
    db.rows(_REUSED + ("" if db.value("SELECT 1 FROM acts LIMIT 1") else " LIMIT 0"))
    db.rows("CREATE INDEX stage.reused_by_time ON reused (id, time, text, stamp)")
    db.rows("CREATE INDEX stage.reused_by_client ON reused (id, client, time, text, stamp)")
    db.rows(_PLACE)
    derive(db, "new_events", "SELECT * FROM placed ORDER BY 1, 2, 3, 4, 5, 6")
