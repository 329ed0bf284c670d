"""M1 and M2: the words around a picture, and nothing else."""

from intently.core.pool import Pool, Ranking
from intently.core.query import Query, Stage
from intently.ranking.method import Method, Need


def rank(query: Query, pool: Pool) -> Ranking:
    return pool.collection.word_scores(pool.candidates)


METHOD = Method(
    "text", "BM25F over names and captions, with synonyms", rank, (Need.WORDS,), lambda _: Stage.TEXT
)
