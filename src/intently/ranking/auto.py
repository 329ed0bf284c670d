"""The default: use whatever evidence the query has."""

from collections.abc import Sequence

import numpy as np

from intently.core.arrays import Floats, unit
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Example, Query
from intently.ranking.likeness import by_look, stacked, standardised
from intently.ranking.method import Method

_FAMILY_WEIGHTS = {VECTOR: 0.8, "colour": 0.2}
_DISLIKE_WEIGHT = 0.5
_WORDS_WEIGHT = 0.25
_CENTRE_PRIOR = 10  # as if this many matches lay at the origin, so that a handful do not cancel themselves


def rank(query: Query, pool: Pool) -> Ranking:
    if not query.like and not query.unlike:
        return pool.prior
    scores = _likeness(query.like, pool) - _DISLIKE_WEIGHT * _likeness(query.unlike, pool)
    matches = pool.prior.matches
    if query.words:
        # Among matches the words have had their say, unless there is no like to say more.
        fit = np.minimum(pool.prior.scores, 0) if query.like else pool.prior.scores
        scores = standardised(pool, scores) + (_WORDS_WEIGHT if query.like else 1) * standardised(pool, fit)
    if query.unlike:
        to_liked = (pool.vectors @ stacked(query.like).T).max(axis=1) if query.like else 0
        to_disliked = (pool.vectors @ stacked(query.unlike).T).max(axis=1)
        matches = matches & ~((to_disliked > 0.95) & (to_disliked > to_liked))
    return by_look(pool, scores, matches)


def _likeness(examples: Sequence[Example], pool: Pool) -> Floats:
    """Likeness to the nearest example, once what all the matches share is taken away."""
    if not examples:
        return np.zeros(len(pool))
    typical = pool.prior.matches & pool.has_picture
    likeness = np.zeros((len(pool), len(examples)))
    for family, weight in _FAMILY_WEIGHTS.items():
        features = pool.features(family)
        centre = features[typical].sum(axis=0) / (int(typical.sum()) + _CENTRE_PRIOR)
        likeness += weight * unit(features - centre) @ unit(stacked(examples, family) - centre).T
    nearest: Floats = likeness.max(axis=1)
    return nearest


METHOD = Method("auto", "words, text and examples together", rank)
