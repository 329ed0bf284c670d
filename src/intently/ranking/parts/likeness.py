"""Pieces that the methods share."""

from collections.abc import Sequence

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.example import Example
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR


def stacked(examples: Sequence[Example], family: str = VECTOR) -> Floats:
    return np.stack([example.features(family) for example in examples])


def mean_vector(examples: Sequence[Example], pool: Pool) -> Floats:
    """The examples' mean, or zero if there are none."""
    mean: Floats = stacked(examples).mean(axis=0) if examples else np.zeros_like(pool.vectors[0])
    return mean


def by_look(pool: Pool, scores: Floats, evidence: Floats | None = None) -> Ranking:
    """Rank by scores that only pictures can have: a place that is still unread comes last among its kind.

    Unless `evidence` says otherwise, the first stage's verdicts stand.
    """
    lowest = scores[pool.has_picture].min()
    return Ranking(
        np.where(pool.has_picture, scores, lowest - 1e-3),
        pool.prior.evidence if evidence is None else evidence,
    )


def standardised(pool: Pool, values: Floats, among: Mask | None = None) -> Floats:
    """Z-scores among the candidates that have a picture, or those given. Equal values all become 0."""
    return z_scores(values, pool.has_picture if among is None else among)


def z_scores(values: Floats, among: Mask | None = None) -> Floats:
    """Of each column."""
    if not len(known := values if among is None else values[among]):
        return np.zeros_like(values)
    spread = known.std(axis=0)
    scores: Floats = (values - known.mean(axis=0)) / np.where(spread > 1e-6, spread, np.inf)
    return scores


def min_max(values: Floats) -> Floats:
    """From 0 for the lowest to 1 for the highest. Equal values all become 0."""
    span = np.ptp(values)
    scaled: Floats = (values - values.min()) / span if span > 1e-6 else np.zeros_like(values)
    return scaled


def rank_prior(pool: Pool) -> Floats:
    """The first stage's order alone, as scores that fall evenly from 1."""
    return falling(len(pool))


def falling(count: int) -> Floats:
    return 1 - np.arange(count) / count


def ends(count: int, top: int, bottom: int) -> tuple[Ints, Ints]:
    """The positions at a list's top and at its bottom. The top is at most a third, and they never meet."""
    top = min(top, max(count // 3, 1))
    return np.arange(top), np.arange(count - min(bottom, max(count // 2, 1)), count)


def in_order(ranking: Ranking, order: Ints) -> Floats:
    """A ranking's scores, dealt out again so that they fall in another order, even where they were equal."""
    falling = -np.sort(-ranking.falling_scores()) - 1e-9 * np.arange(len(order))
    return falling[np.argsort(order)]
