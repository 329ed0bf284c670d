"""What `auto` makes of a concept."""

from intently.core.pool import Pool, Ranking
from intently.core.query import Query


def toward_concept(query: Query, pool: Pool, base: Ranking) -> Ranking:
    """`base` is the ranking without it."""
    raise NotImplementedError
