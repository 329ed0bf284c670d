"""M13: move the query toward liked pictures and away from disliked ones (Rocchio, 1971)."""

from intently.core.arrays import unit
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.ranking.method import Method, Need
from intently.ranking.parts.likeness import by_look, mean_vector, standardised

LIKED, DISLIKED = 0.75, 0.15


def rank(query: Query, pool: Pool) -> Ranking:
    disliked = mean_vector(query.unlike, pool)
    if not query.words:  # the first example is the query
        moved = (
            mean_vector(query.like[:1], pool)
            + LIKED * mean_vector(query.like[1:], pool)
            - DISLIKED * disliked
        )
        return by_look(pool, pool.vectors @ unit(moved))
    # Cosines to words and to pictures have different scales, so each is standardised first.
    to_words = standardised(pool, pool.collection.similarity(pool.candidates).scores)
    to_liked = standardised(pool, pool.vectors @ mean_vector(query.like, pool))
    return by_look(pool, to_words + LIKED * to_liked - DISLIKED * standardised(pool, pool.vectors @ disliked))


METHOD = Method("rocchio", "relevance feedback from likes and dislikes", rank, (Need.WORDS_OR_EXAMPLE,))
