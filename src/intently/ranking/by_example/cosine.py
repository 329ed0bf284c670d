"""The usual baseline: plain cosine to the examples' mean or, without any, to the words."""

from intently.core.arrays import unit
from intently.core.pool import Pool, Ranking
from intently.core.query import Query, Stage
from intently.ranking.method import Method, Need, usual_stage
from intently.ranking.parts.likeness import by_look, mean_vector


def rank(query: Query, pool: Pool) -> Ranking:
    if not query.like:
        return pool.collection.similarity(pool.candidates)
    return by_look(pool, pool.vectors @ unit(mean_vector(query.like, pool)))


def stage(query: Query) -> Stage:
    return usual_stage(query) if query.like else Stage.SIMILARITY


METHOD = Method(
    "cosine", "cosine to the examples, or else to the words", rank, (Need.WORDS_OR_EXAMPLE,), stage
)
