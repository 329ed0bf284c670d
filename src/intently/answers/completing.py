"""Suggestions for what is being typed."""

from intently.answers.questions import Inquiries
from intently.clicks.suggesting import past_queries
from intently.core.visits import topic_of


def completions(inquiries: Inquiries, typed: str, limit: int) -> list[str]:
    """Past queries come first, and the collection's own words fill the rest."""
    found = past_queries(inquiries.crowd.activity, typed, limit, inquiries.snapshot.can_show)
    if len(found) < limit:
        found += [
            each for each in inquiries.suggestions.complete(typed, limit) if topic_of(each) not in found
        ]
    return found[:limit]
