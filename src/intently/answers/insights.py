"""What the click log tells an owner."""

from collections.abc import Sequence
from contextlib import closing

from intently.answers.questions import Inquiries
from intently.clicks.overview import overview
from intently.clicks.privacy import now, oldest_kept
from intently.core.insights import Insights
from intently.core.visits import DAY


def insights_of(inquiries: Inquiries, queries: Sequence[str], days: int | None, limit: int) -> Insights:
    activity = inquiries.crowd.activity
    if not activity.exists:
        return Insights(0, 0, 0, None, None, (), (), (), ())
    with closing(activity.connect()) as db:
        return overview(db, queries, max(oldest_kept(activity), now() - days * DAY if days else 0), limit)
