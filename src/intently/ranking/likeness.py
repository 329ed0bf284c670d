"""Pieces that the methods which follow examples share."""

from collections.abc import Sequence

import numpy as np

from intently.core.arrays import Floats, Mask
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Example


def stacked(examples: Sequence[Example], family: str = VECTOR) -> Floats:
    return np.stack([example.features(family) for example in examples])


def mean_vector(examples: Sequence[Example], pool: Pool) -> Floats:
    """The examples' mean, or zero if there are none."""
    mean: Floats = stacked(examples).mean(axis=0) if examples else np.zeros_like(pool.vectors[0])
    return mean


def by_look(pool: Pool, scores: Floats, matches: Mask | None = None) -> Ranking:
    """Rank by scores that only pictures can have: a place that is still unread comes last among its kind.

    Unless `matches` says otherwise, the first stage's verdicts stand.
    """
    lowest = scores[pool.has_picture].min()
    return Ranking(
        np.where(pool.has_picture, scores, lowest - 1e-3), pool.prior.matches if matches is None else matches
    )


def standardised(pool: Pool, values: Floats) -> Floats:
    """Z-scores among the candidates that have a picture. Equal values all become 0."""
    known = values[pool.has_picture]
    scores: Floats = (values - known.mean()) / known.std() if known.std() > 1e-6 else np.zeros_like(values)
    return scores
