"""The words around a picture, and nothing else: as typed (M1), or with their synonyms (M2)."""

from intently.core.pool import Pool, Ranking
from intently.core.query import Query, Stage
from intently.ranking.method import Method, Need


def rank(query: Query, pool: Pool) -> Ranking:
    return pool.collection.word_scores(pool.candidates)


METHOD = Method("text", "BM25F over names and captions", rank, (Need.WORDS,), lambda _: Stage.TEXT)
WITH_SYNONYMS = Method("synonyms", "BM25F with synonyms", rank, (Need.WORDS,), lambda _: Stage.SYNONYMS)
