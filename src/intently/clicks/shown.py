"""What a logged search showed."""

from typing import NamedTuple

import numpy as np

from intently.core.visits import Thing
from intently.store.activity import Activity
from intently.store.records import AMONG, among


class Shown(NamedTuple):
    topic: int
    things: dict[int, Thing]  # by position, counted from 1


def shown_by(activity: Activity, visit_id: str) -> Shown | None:
    """The latest visit with this id, as for a click."""
    sql = "SELECT topic, shown, skipped FROM visits WHERE id = ? ORDER BY time DESC LIMIT 1"
    if not (activity.exists and (found := activity.reader.rows(sql, visit_id))):
        return None
    [(topic, listed, skipped)] = found
    numbers = np.frombuffer(listed or b"", "<i8").tolist()
    rows = activity.reader.rows(
        f"SELECT number, key, picture FROM things WHERE number {AMONG}", among(numbers)
    )
    known = {number: Thing(key, picture) for number, key, picture in rows}
    return Shown(topic, {at: known[each] for at, each in enumerate(numbers, skipped + 1) if each in known})
