"""All that a third party's method or grouper needs to import. docs/methods.md shows one."""

from intently.core.errors import QueryError
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.ranking.method import Grouper, Method, Need, Option
from intently.ranking.parts.likeness import by_look, stacked, standardised

__all__ = [
    "Grouper",
    "Method",
    "Need",
    "Option",
    "Pool",
    "Query",
    "QueryError",
    "Ranking",
    "by_look",
    "stacked",
    "standardised",
]
