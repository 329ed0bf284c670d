"""M21: rank by the number of relative statements that hold (Kovashka, Parikh and Grauman, 2012)."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from intently.core.arrays import Floats, unit
from intently.core.pool import Collection, Kept, Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.learning.pairs import ranking_svm
from intently.ranking.comparing import notes_on, usual_ones, within_reach
from intently.ranking.likeness import by_look, min_max, stacked
from intently.ranking.method import Method, Need

NAME = "whittle"

_SAME = 0.25  # standard deviations
_ROUNDING = 1e-4  # by which a picture could otherwise exceed itself


def fit(differences: Mapping[str, Floats]) -> Kept:
    """For each attribute, a row for each pair: the vector with more of it, less the other."""
    return {
        "attributes": np.array(list(differences)),
        "directions": np.array([ranking_svm(each) for each in differences.values()], np.float32),
        "pairs": np.array([len(each) for each in differences.values()]),
    }


def learned(query: Query, attribute: str) -> tuple[Floats, int] | None:
    """An attribute's trained direction, and the number of pairs behind it."""
    kept = query.trained and query.trained.get(NAME)
    if not kept or attribute not in (names := kept["attributes"].tolist()):
        return None
    return unit(kept["directions"][names.index(attribute)]), int(kept["pairs"][names.index(attribute)])


def rank(query: Query, pool: Pool) -> Ranking:
    directions = np.stack([_direction(query, pool.collection, each.attribute) for each in query.statements])
    aim = np.array([each.sign for each in query.statements], np.float32) @ directions
    return within_reach(pool, aim, partial(_counted, query, directions))


def _direction(query: Query, collection: Collection, attribute: str) -> Floats:
    if trained := learned(query, attribute):
        return trained[0]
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
    able = pool.prior.matches & pool.has_picture
    most = met[able].max(initial=0)
    evidence = np.where(pool.has_picture & (met >= most), pool.prior.evidence, -np.inf)
    ranking = by_look(pool, met + min_max(_cosines(query, pool)) / 2, evidence)
    notes = notes_on(query.statements, bars, _SAME, most == len(bars) or not able.any())
    return Ranking(ranking.scores, ranking.evidence, notes=notes)


def _cosines(query: Query, pool: Pool) -> Floats:
    """To the likes, or else the words, or else the references."""
    if query.words and not query.like:
        return pool.collection.similarity(pool.candidates).scores
    examples = query.like or [each.reference for each in query.statements if each.reference]
    return pool.vectors @ unit(stacked(examples).mean(axis=0)) if examples else np.zeros(len(pool))


METHOD = Method(NAME, 'the number of statements such as "more formal" that hold', rank, (Need.COMPARISON,))
