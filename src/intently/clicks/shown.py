"""What a logged search showed."""

from typing import NamedTuple

from intently.core.visits import Thing
from intently.store.activity.access import Activity
from intently.store.activity.visits import page_with_id, things_numbered


class Shown(NamedTuple):
    topic: int
    things: dict[int, Thing]  # by position, counted from 1


def shown_by(activity: Activity, visit_id: str) -> Shown | None:
    if not (activity.exists and (page := page_with_id(activity.reader, visit_id))):
        return None
    known = things_numbered(activity.reader, page.shown.values())
    return Shown(page.topic, {at: known[each] for at, each in page.shown.items() if each in known})
