"""What `auto` makes of statements about attributes."""

from intently.core.pool import Pool, Ranking
from intently.core.query import Query


def refined(query: Query, pool: Pool, base: Ranking) -> Ranking:
    """`base` is the ranking without it."""
    raise NotImplementedError
