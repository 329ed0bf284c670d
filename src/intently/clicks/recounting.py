"""Long work changes visits first and their tallies later. A mark in between lets the next turn finish it."""

from collections.abc import Iterator
from contextlib import contextmanager

from intently.clicks.bias import refit
from intently.core.batches import batches
from intently.core.limits import VISITS_OF_A_CLIENT
from intently.core.visits import topic_of
from intently.store.activity.access import SharedDatabase, set_setting, setting
from intently.store.activity.visits import count_clicks, count_visits, put_topics, remark_repeats

_MARK = "is uncounted"
_BATCH = 200  # queries in one transaction, for which a click may have to wait
_BUSY = (
    "SELECT client, topic FROM visits WHERE client NOT NULL GROUP BY 1, 2 "
    f"HAVING count(*) > {VISITS_OF_A_CLIENT} OR max(is_repeat)"
)
_UNLISTED = "SELECT topic, text FROM visits WHERE topic NOT IN (SELECT number FROM topics) GROUP BY 1"


def is_uncounted(db: SharedDatabase) -> bool:
    return bool(setting(db, _MARK))


@contextmanager
def counting_later(db: SharedDatabase) -> Iterator[None]:
    """For work that has the log's turn, and leaves the tallies right only if it gets to its end."""
    was_uncounted = is_uncounted(db)
    set_setting(db, _MARK, True)
    yield
    if was_uncounted:
        recount(db)
    _unmark(db)


def recount(db: SharedDatabase) -> None:
    """Work out all tallies again. It needs the log's turn."""
    for pairs in batches(db.rows(_BUSY), _BATCH):
        with db.yielding():
            remark_repeats(db, pairs)
    for unlisted in batches(db.rows(_UNLISTED)):
        with db.yielding():
            put_topics(db, [(topic, topic_of(text)) for topic, text in unlisted])
    for topics in batches([number for (number,) in db.rows("SELECT number FROM topics")], _BATCH):
        with db.yielding():
            count_visits(db, topics)
            count_clicks(db, topics)
    refit(db)
    _unmark(db)


def _unmark(db: SharedDatabase) -> None:
    db.rows("DELETE FROM settings WHERE name = ?", _MARK)
