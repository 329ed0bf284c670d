"""What the click log tells an owner."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from intently.answers.questions import Inquiries, Question
from intently.clicks.overview import overview
from intently.clicks.privacy import now, oldest_kept
from intently.core.arrays import best_first
from intently.core.errors import QueryError
from intently.core.insights import Goal, Insights
from intently.core.limits import MAX_PAGE_HITS, MAX_RETENTION_DAYS
from intently.core.visits import DAY
from intently.ranking.grouping.naming import names_of
from intently.ranking.grouping.search_goals import GROUPER, goals_of
from intently.retrieval.hits import own_hits

_TOP_WITH_GOALS, _MOST_NAMED = 3, 20  # each costs a search
_PICTURES = 8


def insights_of(inquiries: Inquiries, queries: Sequence[str], days: int | None, limit: int) -> Insights:
    if days is not None and not 1 <= days <= MAX_RETENTION_DAYS:
        raise QueryError(f"days are from 1 to {MAX_RETENTION_DAYS:,}")
    if not 0 <= limit <= MAX_PAGE_HITS or len(queries) > _MOST_NAMED:
        raise QueryError(
            f"insights take a limit from 0 to {MAX_PAGE_HITS:,}, and up to {_MOST_NAMED} queries"
        )
    crowd = inquiries.crowd
    if not crowd.activity.exists:
        return Insights(0, 0, 0, None, None, (), (), (), ())
    since = max(oldest_kept(crowd.activity), now() - (days or MAX_RETENTION_DAYS) * DAY)
    with closing(crowd.activity.connect()) as db:  # its own, so that no search waits for it
        found = overview(db, queries, since, limit, crowd.bias)
    chosen = [each for each in found.top if each.clicks][: len(queries) or _TOP_WITH_GOALS]
    top = (
        replace(each, goals=_goals(inquiries, each.text)) if each in chosen else each for each in found.top
    )
    return replace(found, top=tuple(top))


def _goals(inquiries: Inquiries, text: str) -> tuple[Goal, ...]:
    """From the query's own clicks, and not from its kin's."""
    if not ((heard := inquiries.crowd.hear(text, list)) and (clicks := heard.by_candidate)):
        return ()
    inquiry = inquiries.open(Question(text), GROUPER)
    collection = inquiry.pool.collection
    goals = goals_of(clicks, collection)
    names = names_of([goal.members for goal in goals], inquiry.query.words, collection)
    found = []
    for (members, share), name in zip(goals, names, strict=True):
        counts = clicks.of(members)
        most_clicked = members[best_first(counts.chosen + counts.unplaced, _PICTURES)]
        shown = np.append(members[0], most_clicked[most_clicked != members[0]])[:_PICTURES]
        found.append(Goal(name, share, tuple(own_hits(inquiries.snapshot, shown))))
    return tuple(found)
