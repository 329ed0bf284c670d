"""Fusing text with the model's reading of the pictures, by judging for each query what each side knows.

Scores are the model's log-odds, counted from those of a match, and text adds to them. It adds little where
the model can see what the words mean ("snow"): tags are often wrong about such things, and often missing.
It decides where the model cannot (a brand, a name, a code), or where the words make up a short title.
"""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Mask

_LEAST_WEIGHT = 0.5
_BLIND_WEIGHT = 20.0  # about the whole range of the model's log-odds
_FOCUS_WEIGHT = 60.0  # so words that are a third of a text count for about a third of that range
_FEWEST_RIVALS = 5


@dataclass(frozen=True, slots=True)
class Texts:
    """What each candidate's text says of a query."""

    scores: Floats  # BM25F
    coverage: Floats  # the share of the query that the text holds
    focus: Floats  # the share of the text that the query makes up
    is_complete: Mask  # holds every term
    lengths: Floats


def fuse(log_odds: Floats, has_picture: Mask, texts: Texts, codes: float) -> Floats:
    """Score so that a match has 0 or more. `codes` is the share of the query's terms that are codes."""
    # A picture that is still unread starts just short of a match, so that its text decides.
    scores = np.where(has_picture, log_odds, -_LEAST_WEIGHT / 2)
    if texts.coverage.any():
        held = texts.coverage**2  # half of a query says far less than half as much
        is_best = texts.coverage >= 0.999 * texts.coverage.max()
        is_partial = (texts.coverage > 0) & ~texts.is_complete & ~is_best
        blindness = 1.0
        if not codes:
            blindness = _blindness(log_odds[has_picture], is_best[has_picture], is_partial[has_picture])
        focused = np.minimum(_FOCUS_WEIGHT * texts.focus**2, _BLIND_WEIGHT)
        weight = _LEAST_WEIGHT + _BLIND_WEIGHT * blindness**3 + focused
        strength = 0.8 + 0.2 * texts.scores / texts.scores.max()
        scores = scores + held * strength * weight + _silence(scores, held, is_best, texts.lengths)
    # What merely looks like a code's name is no match for it.
    fused: Floats = scores - _BLIND_WEIGHT * (codes == 1) * ~texts.is_complete
    return fused


def _blindness(log_odds: Floats, is_best: Mask, is_partial: Mask) -> float:
    """From 0, if the model tells the best text matches from their rivals, to 1, if it only guesses.

    The rivals hold a part of the query. So "levi shirts" tests the brand, and not whether shirts can be seen.
    """
    rivals = np.sort(log_odds[is_partial if is_partial.sum() >= _FEWEST_RIVALS else ~is_best])
    if not len(rivals):
        return 1.0
    wins = np.searchsorted(rivals, log_odds[is_best]) / len(rivals)
    area_under_curve = (wins.sum() + 0.5) / (len(wins) + 1)  # one more, at chance, since few prove little
    sees_nothing = 1 / (1 + np.exp(log_odds.max()))
    return float(np.clip(2 * (1 - area_under_curve), sees_nothing, 1))


def _silence(log_odds: Floats, held: Floats, is_best: Mask, lengths: Floats) -> Floats:
    """The evidence of a text that leaves the words out.

    It is as strong as texts are reliable in naming what the model sees. A picture with no text loses nothing.
    """
    wordiness = np.minimum(lengths / np.median(lengths[is_best]), 1)
    witnesses = wordiness * (log_odds >= 0)
    named = witnesses @ held / (witnesses.sum() + 2)
    evidence: Floats = np.log1p(-named) * wordiness * (1 - held)
    return evidence
