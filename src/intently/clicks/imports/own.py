"""A log of Intently's own as UBI 1.3.0 records, from which an import makes the same log again."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

import numpy as np

from intently.clicks.imports.formats.records import FORGET, NO_ORDINAL
from intently.clicks.things import Things
from intently.core.batches import batches
from intently.core.memo import Memo
from intently.core.visits import Visit, iso_time
from intently.store.activity.visits import things_numbered
from intently.store.catalogue.records import AMONG, among
from intently.store.database import Database

_OURS = {"application": "intently"}
_MOST_KEPT = 200_000

Record = dict[str, Any]


def records_of(db: Database, things: Things, oldest: int = 0) -> Generator[Record, None, None]:
    """All that a log holds from `oldest` on. `db` is a connection for this alone."""
    db.rows("BEGIN")  # so that all are of one moment
    names = Memo[int, str](_MOST_KEPT)
    sql = f"SELECT row, {', '.join(Visit._fields)} FROM visits WHERE time >= ? ORDER BY time, id"
    for batch in batches(db.stream(sql, oldest)):
        events, rows = defaultdict(list), among(each[0] for each in batch)
        for row, *event in db.rows(f"SELECT * FROM events WHERE visit {AMONG}", rows):
            events[row].append(event)
        choices = dict(db.rows(f"SELECT visit, concept FROM choices WHERE visit {AMONG}", rows))
        for row, *fields in batch:
            visit = Visit(*fields)
            shown = np.frombuffer(visit.shown or b"", "<i8").tolist()
            named = names.get([*shown, *(each[0] for each in events[row])], partial(_names, db, things))
            yield from _records(visit, named, events[row], choices.get(row))
    for id, name, action, time, position in db.stream("SELECT * FROM strays WHERE time >= ?", oldest):
        yield _event(_OURS | {"query_id": id}, name, action, time, position, intently_stray=True)
    for digest, time in db.stream("SELECT * FROM forgotten WHERE time >= ?", oldest):
        said = {"intently_client": str(digest)}  # as text, since other readers round large numbers
        yield {**_OURS, "timestamp": iso_time(time), "action_name": FORGET, "event_attributes": said}


def _records(visit: Visit, names: list[str], events: list[list[Any]], choice: str | None) -> Iterator[Record]:
    """`names` are those of the things shown, and then of the events'."""
    common = _OURS | {"query_id": visit.id} | ({"client_id": visit.client} if visit.client else {})
    said = {"offset": visit.skipped, "columns": visit.columns, "narrowed": bool(visit.is_narrowed)}
    attributes = {name: value for name, value in (said | {"intently_concept": choice}).items() if value}
    attributes |= {} if visit.matches is None else {"matches": visit.matches}
    attributes |= {} if visit.stamp == visit.time else {"intently_stamp": visit.stamp}
    shown = len(names) - len(events)
    hits = {} if visit.shown is None else {"query_response_hit_ids": names[:shown]}
    yield {
        **common,
        "timestamp": iso_time(visit.time),
        "user_query": visit.text,
        "query_attributes": attributes,
        **hits,
    }
    for name, (_, action, time, position, count) in zip(names[shown:], events, strict=True):
        yield _event(common, name, action, time, position, **({"total_count": count} if count > 1 else {}))


def _event(common: Record, name: str, action: str, time: int, position: int, **more: object) -> Record:
    attributes = {"object": {"object_id": name}, "position": {"ordinal": position or NO_ORDINAL}, **more}
    return {**common, "timestamp": iso_time(time), "action_name": action, "event_attributes": attributes}


def _names(db: Database, things: Things, numbers: list[int]) -> list[str]:
    """A product goes by the owner's key, unless only its picture tells it from another table's."""
    known, names = things_numbered(db, numbers), {}
    by_keys, by_pictures = (things.named([each[at] for each in known.values()]) for at in (0, 1))
    for (number, (key, picture)), by_key, by_picture in zip(known.items(), by_keys, by_pictures, strict=True):
        names[number] = picture if not key or (not by_key and by_picture) else key
    return [names.get(number, "") for number in numbers]
