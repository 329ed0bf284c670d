"""M3: past queries that complete what is being typed."""

from collections.abc import Callable
from math import log1p

from intently.clicks.overview import FOUND_NOTHING
from intently.clicks.privacy import oldest_kept
from intently.core.limits import VISITS_LEARNED_FROM
from intently.core.visits import topic_of
from intently.store.activity.access import Activity
from intently.store.activity.visits import COUNTED, NEWEST_FIRST

_FEWEST_PEOPLE = 3
_COMPARED = 40  # of the queries that fit, the most searched
_LONGEST = 100

# `topics.people` may count visits that are past the retention, so each suggestion is checked by itself.
_PEOPLE_SERVED = (
    f"SELECT count(*) FROM (SELECT DISTINCT client FROM (SELECT client, matches, shown, skipped FROM visits "
    f"WHERE topic = ? AND time >= ? AND {COUNTED} {NEWEST_FIRST} LIMIT {VISITS_LEARNED_FROM}) "
    f"WHERE client NOT NULL AND NOT {FOUND_NOTHING} LIMIT {_FEWEST_PEOPLE})"
)


def past_queries(activity: Activity, typed: str, limit: int, can_show: Callable[[str], bool]) -> list[str]:
    """Those in which a word starts with each typed word, and with which several people found something."""
    if len(typed) > _LONGEST or not (topic := topic_of(typed)) or not activity.exists:
        return []
    db, oldest, words = activity.reader, oldest_kept(activity), topic.split()
    # The first test is only quicker, since it builds no string.
    fits = " AND ".join(
        f"instr(text, ?{at}) AND instr(' ' || text, ' ' || ?{at})" for at in range(3, len(words) + 3)
    )
    rows = db.rows(
        "SELECT number, text, visits, (SELECT count(*) FROM favourites WHERE topic = number) FROM topics "
        f"WHERE people >= {_FEWEST_PEOPLE} AND {fits} AND text != ?1 AND length(text) <= {_LONGEST} "
        "ORDER BY visits DESC, text LIMIT ?2",
        *(topic, _COMPARED + min(limit, 1000), *words),
    )
    found = list[str]()
    for number, text, _, _ in sorted(rows, key=lambda row: -log1p(row[2]) - log1p(row[3])):
        if len(found) == limit:
            break
        if (
            text.isprintable()
            and can_show(text)
            and db.value(_PEOPLE_SERVED, number, oldest) == _FEWEST_PEOPLE
        ):
            found.append(text)
    return found
