"""M21: rank by the number of relative statements that hold (Kovashka, Parikh and Grauman, 2012)."""

from functools import partial

import numpy as np

from intently.core.arrays import Floats, unit
from intently.core.pool import Collection, Kept, Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.ranking.by_attributes.comparing import by_count, usual_ones, within_reach
from intently.ranking.method import TRAINED, Method, Need
from intently.ranking.parts.fitted import fitted
from intently.ranking.parts.likeness import min_max, stacked

NAME = "whittle"

_SAME = 0.25  # standard deviations
_ROUNDING = 1e-4  # by which a picture could otherwise exceed itself


def learned(query: Query, collection: Collection, attribute: str) -> Kept | None:
    """An attribute's trained "direction", and the "trusts" that `auto` puts in prompts and in that."""
    kept = fitted(query.trained, NAME, collection)
    if not kept or attribute not in (names := kept["attributes"].tolist()):
        return None
    return {
        "direction": kept["directions"][names.index(attribute)],
        "trusts": kept["trusts"][names.index(attribute)],
    }


def rank(query: Query, pool: Pool) -> Ranking:
    directions = np.stack([_direction(query, pool.collection, each.attribute) for each in query.statements])
    aim = np.array([each.sign for each in query.statements], np.float32) @ directions
    return within_reach(pool, aim, partial(_counted, query, directions))


def _direction(query: Query, collection: Collection, attribute: str) -> Floats:
    if trained := learned(query, collection, attribute):
        return trained["direction"]
    return unit(collection.text_vector(f"very {attribute}") - collection.text_vector(f"not {attribute}"))


def _counted(query: Query, directions: Floats, pool: Pool) -> Ranking:
    values, usual = directions @ pool.vectors.T, usual_ones(pool, pool.prior.evidence)
    met, bars = np.zeros(len(pool)), []
    for each, direction, along in zip(query.statements, directions, values, strict=True):
        spread = max(along[pool.has_picture].std(), _ROUNDING)
        bar = each.reference.features(VECTOR) @ direction if each.reference else np.median(along[usual])
        gaps = (along - bar) / spread
        met += each.sign * gaps > _ROUNDING if each.sign else np.abs(gaps) <= _SAME
        bars.append((each.attribute, each.sign, float(bar / spread)))
    return by_count(pool, met + min_max(_cosines(query, pool)) / 2, met, query.statements, bars, _SAME)


def _cosines(query: Query, pool: Pool) -> Floats:
    """To the likes, or else the words, or else the references."""
    if query.words and not query.like:
        return pool.collection.similarity(pool.candidates).scores
    examples = query.like or [each.reference for each in query.statements if each.reference]
    return pool.vectors @ unit(stacked(examples).mean(axis=0)) if examples else np.zeros(len(pool))


METHOD = Method(
    NAME,
    'the number of statements such as "more formal" that hold',
    rank,
    (Need.COMPARISON,),
    options=TRAINED,
)
