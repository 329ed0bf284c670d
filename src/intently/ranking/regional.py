"""What `auto` makes of a box."""

from intently.core.pool import Pool, Ranking
from intently.core.query import Query


def toward_region(query: Query, pool: Pool, base: Ranking) -> Ranking:
    """`base` is the ranking without it."""
    return base
