"""What a logged search showed."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from intently.core.visits import Thing
from intently.store.activity.access import Activity
from intently.store.activity.visits import page_with_id, things_numbered

T = TypeVar("T")


class Shown(NamedTuple):
    topic: int
    things: dict[int, Thing]  # by position, counted from 1


def shown_by(activity: Activity, visit_id: str) -> Shown | None:
    if not (activity.exists and (page := page_with_id(activity.reader, visit_id))):
        return None
    known = things_numbered(activity.reader, page.shown.values())
    return Shown(page.topic, {at: known[each] for at, each in page.shown.items() if each in known})


def position_among(shown: Mapping[int, T], fits: Callable[[T], bool], likeliest: int | None) -> int | None:
    """Products may share a photo, and then the one at the likeliest position wins."""
    return next((at for at in sorted(shown, key=lambda at: at != likeliest) if fits(shown[at])), None)
