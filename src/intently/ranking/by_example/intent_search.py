"""M11: one click expands the keyword, the examples and the pool (Tang, Liu, Cui, Wen and Wang, 2012)."""

from dataclasses import replace

import numpy as np

from intently.core.arrays import Floats, Ints, firsts_of, highest
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.core.words import WordTable
from intently.learning.clusters import k_means, membership
from intently.learning.graphs import kernel
from intently.learning.subspace import whitening
from intently.ranking.by_example import intent_weights
from intently.ranking.method import Method, Need
from intently.ranking.parts.features import points_for, points_of
from intently.ranking.parts.likeness import by_look, standardised

_NEAREST, _WORDS, _CLUSTER_SIZE, _CLUSTER_AXES = 20, 5, 6, 32
_OUTLIER_SHARE = 0.5
_OWN_SHARE = 0.8


def rank(query: Query, pool: Pool, category: str | None = None, features: str = VECTOR) -> Ranking:
    likeness = intent_weights.scores(query, pool, category, features)
    word, positives = _expansion(query, pool, likeness, features)
    wider, notes = pool, ["no word goes with the look of the example, so none was added"]
    if word:
        wider, notes = _expanded(pool, likeness, f"{query.words} {word}"), []
        likeness = intent_weights.scores(query, wider, category, features)
    vectors = np.vstack([points_for(query.like, pool, features), points_of(pool, features)[positives]])
    texts = WordTable(
        [*(example.text() for example in query.like), *pool.collection.texts(pool.candidates[positives])]
    )
    scores = (
        standardised(wider, likeness)
        + standardised(wider, _visual(vectors, wider, features))
        + _textual(texts, wider, query.words)
    )
    return replace(
        by_look(wider, scores),
        pool=wider.unless(pool),
        added_words=(word,) if word else (),
        notes=tuple(notes),
    )


def _expansion(query: Query, pool: Pool, likeness: Floats, features: str) -> tuple[str | None, Ints]:
    """The word, and the cluster of pictures with that word, that are most like the example."""
    words, read = pool.words, np.flatnonzero(pool.has_picture)
    nearest = read[highest(likeness[read], _NEAREST)]
    own = WordTable([example.text() for example in query.like]).holding(words.stems)
    salience = (words.holds[nearest].sum(axis=0) + own.sum(axis=0)) * words.rarities
    salience *= words.telling(pool.collection.stems(query.words))
    best, word, cluster = np.quantile(likeness[read], 0.9), None, read[:0]
    for column in np.argsort(-salience, kind="stable")[:_WORDS]:
        if salience[column] and len(holders := read[words.holds[read, column] > 0]) > 1:
            labels = pool.once(_clusters, int(column), features)
            means = membership(labels) @ likeness[holders]
            if means.max() > best:
                best, word, cluster = means.max(), words.spellings[column], holders[labels == means.argmax()]
    return word, cluster


def _clusters(pool: Pool, column: int, features: str) -> Ints:
    vectors = points_of(pool, features)[pool.has_picture & (pool.words.holds[:, column] > 0)]
    return k_means(whitening(vectors, _CLUSTER_AXES)(vectors), len(vectors) // _CLUSTER_SIZE)


def _expanded(pool: Pool, likeness: Floats, words: str) -> Pool:
    """Give the places of the pool's worse half to the results for the longer query."""
    better = np.sort(by_look(pool, likeness).order((len(pool) + 1) // 2))
    found = pool.collection.pool_for(words)
    both = np.concatenate([pool.candidates[better], found.candidates])
    return Pool(pool.collection, both[firsts_of(both)][: len(pool)])


def _visual(positives: Floats, pool: Pool, features: str) -> Floats:
    """The decision of a one-class SVM."""
    from sklearn.svm import OneClassSVM

    points = points_of(pool, features)
    alike = kernel(points[pool.has_picture])
    values = alike(positives, points)
    if len(positives) == 1:
        return values.ravel()
    model = OneClassSVM(kernel="precomputed", nu=_OUTLIER_SHARE).fit(alike(positives, positives))
    decisions: Floats = model.dual_coef_[0] @ values[model.support_]
    return decisions


def _textual(positives: WordTable, pool: Pool, keyword: str) -> Floats:
    """Z-scores of how likely each text is under the positives' words, and 0 where there is no text."""
    columns = np.flatnonzero(pool.words.telling(pool.collection.stems(keyword)))
    stems, holds = [pool.words.stems[column] for column in columns], pool.words.holds[:, columns]
    own, usual = positives.holding(stems).sum(axis=0), pool.background.holding(stems).sum(axis=0) + 0.5
    chances = _OWN_SHARE * own / max(own.sum(), 1) + (1 - _OWN_SHARE) * usual / max(usual.sum(), 1)
    has_text = holds.sum(axis=1) > 0
    likelihoods = holds @ np.log(chances) / np.maximum(holds.sum(axis=1), 1)
    return standardised(pool, likelihoods, has_text) * has_text if own.any() else np.zeros(len(pool))


METHOD = Method(
    "intent-search",
    "a click adds a word, more examples and more candidates",
    rank,
    (Need.WORDS, Need.EXAMPLE),
    options=intent_weights.OPTIONS,
)
