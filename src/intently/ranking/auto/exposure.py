"""The clicks that results got, beside those that they would have got if all had the same appeal."""

from typing import NamedTuple

import numpy as np

from intently.core.arrays import Floats, Mask
from intently.core.clicks import Counts

_PAGE = 30  # what a visit is taken to have shown, where its log does not say
_TINY = 1e-12


class Exposure(NamedTuple):
    observed: Floats
    usual: Floats
    depths: Floats  # the logarithm of the position where each was seen, about the mean


def exposure(counts: Counts, is_match: Mask) -> Exposure:
    """The counts start with a pool's, best first, of which `is_match` tells.

    A purchase moves the estimate further than a click, but is no more certain.
    """
    placed = _scaled(counts.chosen, counts.clicked)
    looks, guessed_depths = _guessed(counts, is_match)
    listed, guessed = _scaled(counts.examined, placed), _scaled(looks, counts.unplaced)
    depths = _centred(counts.depth / np.maximum(counts.examined, _TINY), listed)
    depths += _centred(guessed_depths, guessed * (counts.unplaced > 0))
    return Exposure(placed + counts.unplaced, listed + guessed, depths / np.maximum(listed + guessed, _TINY))


def _guessed(counts: Counts, is_match: Mask) -> tuple[Floats, Floats]:
    """How often each result was looked at, and how deep it lay, in visits whose lists are not known.

    The matches and the first page are taken to have been shown too. If the clicks give their positions, those
    share what is left of a page.
    """
    is_clicked = counts.unplaced > 0
    chances = np.where(is_clicked, (counts.chosen + counts.unplaced) / np.maximum(counts.corrected, _TINY), 1)
    is_passed = np.pad(is_match | (np.arange(len(is_match)) < _PAGE), (0, len(chances) - len(is_match)))
    is_passed &= ~is_clicked
    if (least := chances.min()) < 1 - 1e-6:
        least *= min(max(_PAGE - is_clicked.sum(), 0) / max(is_passed.sum(), 1), 1)
    return np.where(is_clicked, chances, least * is_passed), -np.log(chances)


def _scaled(values: Floats, like: Floats) -> Floats:
    scaled: Floats = values * like.sum() / max(values.sum(), _TINY)
    return scaled


def _centred(values: Floats, weights: Floats) -> Floats:
    """Times their weights."""
    centred: Floats = weights * (values - weights @ values / max(weights.sum(), _TINY))
    return centred
