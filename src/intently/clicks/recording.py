"""Recording searches and clicks as they happen."""

from collections.abc import Sequence

import numpy as np

from intently.clicks.privacy import now
from intently.clicks.shown import position_among
from intently.clicks.things import Things
from intently.core.errors import NotFoundError, QueryError
from intently.core.limits import MAX_COLUMNS, MAX_LOGGED_HITS, MAX_LOGGED_NAME_CHARS
from intently.core.visits import UNKNOWN, WORTH, Thing, Visit, topic_of
from intently.store.activity.concepts import put_choice
from intently.store.activity.visits import (
    count_clicks,
    count_visits,
    mark_repeats,
    page_with_id,
    put_event,
    put_things,
    put_topics,
    put_visit,
)
from intently.store.catalogue.records import AMONG, among
from intently.store.database import Database

_FURTHEST = 10**9  # of positions


def record_visit(db: Database, visit: Visit, shown: Sequence[Thing | None], concept: str = "") -> None:
    for name in filter(None, (visit.id, visit.client)):
        _check_name(name)
    if not (0 <= visit.columns <= MAX_COLUMNS and 0 <= visit.skipped <= _FURTHEST):
        raise QueryError(f"a page has up to {MAX_COLUMNS} columns, and an offset from 0 up")
    numbers = [each.number if each else UNKNOWN for each in shown[:MAX_LOGGED_HITS]]
    with db.transaction():
        put_things(db, filter(None, shown[:MAX_LOGGED_HITS]))
        put_topics(db, [(visit.topic, topic_of(visit.text))])
        put_visit(db, visit._replace(shown=np.array(numbers, "<i8").tobytes()))
        if concept:
            put_choice(db, visit.id, visit.stamp, concept)
        if visit.client:
            mark_repeats(db, [(visit.client, visit.topic)])
        count_visits(db, [visit.topic])


def record_event(
    db: Database, things: Things, visit_id: str, action: str, name: str | None, position: int | None
) -> None:
    """The result is known by its name, which may be a caller's own, or else by its position."""
    _check_event(visit_id, action)
    with db.transaction():
        if not (found := page_with_id(db, visit_id)):
            raise NotFoundError(f"the log has no search with the id {visit_id!r}")
        visit, topic, shown, client, is_repeat = found
        number = _named(db, things, name, shown, position) if name else shown.get(position or 0)
        if not number:
            raise NotFoundError(
                f"no picture is known as {name!r}" if name else "nothing known was shown there"
            )
        at = next((at for at, each in shown.items() if each == number), 0)
        put_event(db, visit, number, action, now(), at)
        if is_repeat:  # it may now count in place of one without events
            db.rows("UPDATE visits SET is_repeat = 0 WHERE row = ?", visit)
            mark_repeats(db, [(client, topic)])
            count_visits(db, [topic])
        count_clicks(db, [topic])


def record_stray(
    db: Database, things: Things, visit_id: str, action: str, name: str, position: int | None
) -> None:
    """An event on a visit that another server may have logged. An import checks it against that visit.

    An unknown name is passed over in silence, so that no answer tells what the index holds.
    """
    _check_event(visit_id, action)
    if things.named([name := name.encode(errors="replace").decode()])[0]:
        at = position if position and 0 < position <= _FURTHEST else 0
        db.rows("INSERT OR IGNORE INTO strays VALUES (?, ?, ?, ?, ?)", visit_id, name, action, now(), at)


def _named(
    db: Database, things: Things, name: str, shown: dict[int, int], position: int | None
) -> int | None:
    """Products may share a photo, so one that was shown wins."""
    name = name.encode(errors="replace").decode()
    sql = f"SELECT number FROM things WHERE number {AMONG} AND ? IN (key, picture)"
    fitting = {number for (number,) in db.rows(sql, among(shown.values()), name)}
    if at := position_among(shown, fitting.__contains__, position):
        return shown[at]
    [thing] = things.named([name])
    put_things(db, filter(None, [thing]))
    return thing.number if thing else None


def _check_event(visit_id: str, action: str) -> None:
    if action not in WORTH:
        raise QueryError(f"there is no action {action!r}; choose from {', '.join(WORTH)}")
    _check_name(visit_id)


def _check_name(name: str) -> None:
    if len(name) > MAX_LOGGED_NAME_CHARS or not name.isprintable():
        raise QueryError(f"an id in the log is up to {MAX_LOGGED_NAME_CHARS} printable characters")
