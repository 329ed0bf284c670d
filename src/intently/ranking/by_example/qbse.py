"""M18: query by semantic example, over one vocabulary for all keywords.

After Rasiwasia, Moreno and Vasconcelos (2007).
"""

from dataclasses import replace

import numpy as np

from intently.core.arrays import Floats, softmax
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.core.vocabulary import Vocabulary
from intently.ranking.by_example import cosine
from intently.ranking.method import Method, Need
from intently.ranking.parts.likeness import by_look, stacked

_SHARPNESS = 100
_SMOOTHING = 0.1  # in all, which is 0.001 each for a hundred concepts


def rank(query: Query, pool: Pool) -> Ranking:
    vocabulary = pool.collection.vocabulary
    if not vocabulary.things:
        return replace(cosine.rank(query, pool), notes=("there is no vocabulary, so this is plain cosine",))
    clicked, own = (posteriors(each, vocabulary) for each in (stacked(query.like), pool.vectors))
    return by_look(pool, -divergences(clicked, own).min(axis=1))


def posteriors(vectors: Floats, vocabulary: Vocabulary) -> Floats:
    chances = softmax(_SHARPNESS * vocabulary.cosines(vectors))
    smoothed: Floats = (chances + _SMOOTHING / chances.shape[1]) / (1 + _SMOOTHING)
    return smoothed


def divergences(clicked: Floats, others: Floats) -> Floats:
    """Kullback and Leibler's, with a row for each of the others."""
    found: Floats = np.vecdot(clicked, np.log(clicked)) - np.log(others) @ clicked.T
    return found


METHOD = Method("qbse", "divergence between chances of the vocabulary's words", rank, (Need.EXAMPLE,))
