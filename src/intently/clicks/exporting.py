"""The log as UBI 1.3.0 JSON lines, from which an import makes the same log again."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from intently.clicks.imports.formats.records import NO_ORDINAL
from intently.clicks.privacy import oldest_kept
from intently.clicks.things import Things
from intently.core.batches import batches
from intently.core.errors import IntentlyError
from intently.core.files import check_replaceable, replacing
from intently.core.memo import Memo
from intently.core.visits import Visit, iso_time
from intently.store.activity import Activity
from intently.store.database import Database
from intently.store.records import AMONG, among
from intently.store.visits import things_numbered

_MARK = '"application":"intently"'
_MOST_KEPT = 200_000


def export_log(activity: Activity, things: Things, target: str | Path) -> int:
    if str(target) == "-":
        return _write(activity, things, sys.stdout.buffer)
    check_replaceable(path := Path(target).expanduser(), _MARK, "an exported log")
    try:
        with replacing(path) as file:
            return _write(activity, things, file)
    except OSError as error:
        raise IntentlyError(f"cannot write {path}: {error.strerror}") from error


def _write(activity: Activity, things: Things, file: BinaryIO) -> int:
    if not activity.exists:
        return 0
    count, names, encoder = 0, Memo[int, str](_MOST_KEPT), msgspec.json.Encoder()
    sql = f"SELECT row, {', '.join(Visit._fields)} FROM visits WHERE time >= ? ORDER BY time, id"
    with closing(activity.connect()) as db:
        for batch in batches(db.stream(sql, oldest_kept(activity))):
            events = defaultdict(list)
            for row, *event in db.rows(
                f"SELECT * FROM events WHERE visit {AMONG}", among(each[0] for each in batch)
            ):
                events[row].append(event)
            for row, *fields in batch:
                visit = Visit(*fields)
                shown = np.frombuffer(visit.shown or b"", "<i8").tolist()
                named = names.get([*shown, *(each[0] for each in events[row])], partial(_names, db, things))
                file.write(encoder.encode_lines(_records(visit, named, events[row])))
            count += len(batch)
    return count


def _records(visit: Visit, names: list[str], events: list[list[Any]]) -> Iterator[dict[str, Any]]:
    """`names` are those of the things shown, and then of the events'."""
    common = {"application": "intently", "query_id": visit.id}
    common |= {"client_id": visit.client} if visit.client else {}
    said = {"offset": visit.skipped, "columns": visit.columns, "narrowed": bool(visit.is_narrowed)}
    said = {name: value for name, value in said.items() if value}
    said |= {} if visit.matches is None else {"matches": visit.matches}
    said |= {} if visit.stamp == visit.time else {"intently_stamp": visit.stamp}
    shown = len(names) - len(events)
    hits = {} if visit.shown is None else {"query_response_hit_ids": names[:shown]}
    yield {
        **common,
        "timestamp": iso_time(visit.time),
        "user_query": visit.text,
        "query_attributes": said,
        **hits,
    }
    for name, (_, action, time, position, count) in zip(names[shown:], events, strict=True):
        attributes = {"object": {"object_id": name}, "position": {"ordinal": position or NO_ORDINAL}}
        total = {"total_count": count} if count > 1 else {}
        yield {
            **common,
            "timestamp": iso_time(time),
            "action_name": action,
            "event_attributes": {**attributes, **total},
        }


def _names(db: Database, things: Things, numbers: list[int]) -> list[str]:
    """A product goes by the owner's key, unless only its picture tells it from another table's."""
    known, names = things_numbered(db, numbers), {}
    by_keys, by_pictures = (things.named([each[at] for each in known.values()]) for at in (0, 1))
    for (number, (key, picture)), by_key, by_picture in zip(known.items(), by_keys, by_pictures, strict=True):
        names[number] = picture if not key or (not by_key and by_picture) else key
    return [names.get(number, "") for number in numbers]
