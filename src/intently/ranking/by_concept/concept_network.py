"""M36: sort by the concept that the words choose, unless the searcher has chosen (Gao et al., ImageSaker).

The choice needs the owner's links and the log, so `clicks/network.py` makes it before this runs.
"""

from dataclasses import replace

from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.ranking.method import Method, Need
from intently.ranking.parts.likeness import by_look


def rank(query: Query, pool: Pool) -> Ranking:
    if not query.concept:
        return replace(pool.prior, notes=("no concept is chosen, so this is the first stage's order",))
    return by_look(pool, query.concept.log_odds(pool.vectors))


METHOD = Method(
    "concept-network",
    "the concept that the words choose, through weighted links",
    rank,
    (Need.WORDS,),
    heeds=(Need.CONCEPT,),
)
