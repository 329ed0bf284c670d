"""What `auto` makes of statements about attributes."""

from dataclasses import replace

from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.ranking import whittle


def refined(query: Query, pool: Pool, base: Ranking) -> Ranking:
    """`base` is the ranking without it."""
    return whittle.rank(replace(query), base.pool or pool)
