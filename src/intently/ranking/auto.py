"""The default: use whatever evidence the query has."""

from collections.abc import Sequence

import numpy as np

from intently.core.arrays import Floats, unit
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Example, Query
from intently.ranking.likeness import by_look, stacked, standardised
from intently.ranking.method import Method
from intently.ranking.smoothing import smoothed

_FAMILY_WEIGHTS = {VECTOR: 0.8, "colour": 0.2}
# As if this many more matches lay at the origin, so that a handful do not cancel themselves.
_CENTRE_PRIOR = 10
_DISLIKE_WEIGHT = 0.5
_WORDS_WEIGHT = 0.5
_SAME_PICTURE = 0.95  # the cosine from which a picture counts as a copy of a disliked one


def rank(query: Query, pool: Pool) -> Ranking:
    first = smoothed(pool) if query.words else pool.prior
    if not query.like and not query.unlike:
        return first
    wanted = _likeness(query.like, pool) if query.like else first.scores
    scores = standardised(pool, wanted)
    if query.words and query.like:  # among matches the words have had their say, but not among the rest
        scores = scores + _WORDS_WEIGHT * standardised(pool, np.minimum(first.scores, 0))
    matches = first.matches
    if query.unlike:
        scores = scores - _DISLIKE_WEIGHT * standardised(pool, _likeness(query.unlike, pool))
        to_liked = (pool.vectors @ stacked(query.like).T).max(axis=1) if query.like else 0
        to_disliked = (pool.vectors @ stacked(query.unlike).T).max(axis=1)
        matches = matches & (to_disliked <= np.maximum(to_liked, _SAME_PICTURE))
    return by_look(pool, scores, matches)


def _likeness(examples: Sequence[Example], pool: Pool) -> Floats:
    """Likeness to the nearest example, once what the matches have in common is taken away."""
    is_typical = pool.prior.matches & pool.has_picture
    likeness = np.zeros((len(pool), len(examples)))
    for family, weight in _FAMILY_WEIGHTS.items():
        features = pool.features(family)
        centre = features[is_typical].sum(axis=0) / (int(is_typical.sum()) + _CENTRE_PRIOR)
        likeness += weight * unit(features - centre) @ unit(stacked(examples, family) - centre).T
    nearest: Floats = likeness.max(axis=1)
    return nearest


METHOD = Method("auto", "words, text and examples together", rank)
