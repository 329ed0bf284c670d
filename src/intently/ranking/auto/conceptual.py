"""What `auto` makes of a concept."""

from dataclasses import replace

from intently.core.concepts import log_chance
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.ranking.parts.likeness import by_look, standardised

# What the order without the concept counts for, beside the logarithm of the concept's chance.
_BESIDE_EXAMPLES, _BESIDE_LINK, _BESIDE_CHOICE = 1.0, 0.5, 0.1


def toward_concept(query: Query, pool: Pool, base: Ranking) -> Ranking:
    """`base` is the ranking without it. Its verdicts stand, so a concept never costs the words a match."""
    assert query.concept
    pool = base.pool or pool
    shows = log_chance(query.concept.log_odds(pool.vectors))
    if query.like or query.unlike or query.ticked:
        weight = _BESIDE_EXAMPLES
    else:
        weight = _BESIDE_CHOICE if query.concept.is_manual else _BESIDE_LINK
    scores = shows + log_chance(base.evidence) + weight * standardised(pool, base.scores)
    return replace(base, scores=by_look(pool, scores).scores)
