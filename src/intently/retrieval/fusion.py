"""Fusing text with the model's reading of the pictures, by judging for each query what each side knows.

Scores are the model's log-odds, counted from those of a match, and text adds to them. It adds little where
the model can see what the words mean ("snow"): tags are often wrong about such things, and often missing.
It decides where the model cannot (a brand, a name, a code), or where the words make up a short title.
"""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Mask, evenly, neighbours, sigmoid, unit
from intently.core.pool import Ranking
from intently.retrieval.smoothing import VectorsAt

_LEAST_WEIGHT = 0.8
_BLIND_WEIGHT = 20.0  # about the whole range of the model's log-odds
_FOCUS_WEIGHT = 60.0  # so words that are a third of a text count for about a third of that range
_MOST_TITLING = 0.35  # so that a title never outweighs what the model plainly sees
_FEWEST_RIVALS = 5
_WITNESSES, _NEIGHBOURS = 150, 5
_STRICT_WEIGHT = 6.0
_TERSE_FOCUS = (0.12, 0.2)


@dataclass(frozen=True, slots=True)
class Texts:
    """What each candidate's text says of a query."""

    scores: Floats  # BM25F
    coverage: Floats  # the share of the query that the text holds
    focus: Floats  # the share of the text that the query makes up
    is_complete: Mask  # holds every term
    lengths: Floats
    has_caption: Mask
    codes: float  # the share of the query's terms that are codes
    titling: Floats | float = 0.0  # the focus of a title alone, which a page's other words would dilute


def fuse(
    log_odds: Floats, has_picture: Mask, answerable: float, texts: Texts, vectors_at: VectorsAt
) -> Ranking:
    """`answerable` is the log-odds that the model sees a match at all. The evidence has the scores' scale."""
    # A picture that is still unread starts just short of a match, so that its text decides.
    seen = np.where(has_picture, log_odds, -_LEAST_WEIGHT / 2)
    # What merely looks like a code's name is no match for it.
    scores = seen - _BLIND_WEIGHT * (texts.codes == 1) * ~texts.is_complete
    if not texts.coverage.any():
        return Ranking(scores, scores)

    held = texts.coverage**2  # half of a query says far less than half as much
    is_best = texts.coverage >= 0.999 * texts.coverage.max()
    is_partial = (texts.coverage > 0) & ~texts.is_complete & ~is_best
    blindness = 1.0
    if not texts.codes:
        blindness = _blindness(log_odds[has_picture], is_best[has_picture], is_partial[has_picture])
        blindness = max(blindness, float(sigmoid(-answerable)))
    focused = np.minimum(
        _FOCUS_WEIGHT * np.maximum(texts.focus, np.minimum(texts.titling, _MOST_TITLING)) ** 2, _BLIND_WEIGHT
    )
    weight = _LEAST_WEIGHT + _BLIND_WEIGHT * blindness**3 + focused
    strength = 0.8 + 0.2 * texts.scores / texts.scores.max()
    # A short title names what matters, so what it lacks counts. A sentence or tags may lack anything.
    lacks, terseness = texts.has_caption & ~texts.is_complete, _terseness(texts)
    strictness = lacks * (terseness and terseness * _strictness(seen, has_picture, texts, vectors_at))
    silence = np.minimum(_silence(seen, held, is_best, texts.lengths), -_STRICT_WEIGHT * strictness)
    scores = scores + held * strength * weight * (1 - strictness) + silence
    if not (terseness and is_partial.any()):
        return Ranking(scores, scores)

    # "Puma sandals" rank well for "nike sandals", but match only if the model plainly sees the rest.
    bar = max(float(np.quantile(seen[texts.is_complete], 0.9)), 0) + _STRICT_WEIGHT * blindness
    return Ranking(scores, scores + terseness * lacks * np.minimum(seen - bar - scores, 0))


def _terseness(texts: Texts) -> float:
    """From 0 to 1, how sure it is that the texts which hold the query are short titles."""
    focus = texts.focus[texts.is_complete]
    return (
        float(np.interp(np.median(focus), _TERSE_FOCUS, (0, 1)) * (1 - 0.5 ** len(focus)))
        if len(focus)
        else 0.0
    )


def _blindness(log_odds: Floats, is_best: Mask, is_partial: Mask) -> float:
    """From 0, if the model tells the best text matches from their rivals, to 1, if it only guesses.

    The rivals hold a part of the query. So "levi shirts" tests the brand, and not whether shirts can be seen.
    """
    rivals = np.sort(log_odds[is_partial if is_partial.sum() >= _FEWEST_RIVALS else ~is_best])
    if not len(rivals):
        return 1.0
    wins = np.searchsorted(rivals, log_odds[is_best]) / len(rivals)
    area_under_curve = (wins.sum() + 0.5) / (len(wins) + 1)  # one more, at chance, since few prove little
    return float(min(2 * (1 - area_under_curve), 1))


def _silence(log_odds: Floats, held: Floats, is_best: Mask, lengths: Floats) -> Floats:
    """The evidence of a text that leaves the words out.

    It is as strong as texts are reliable in naming what the model sees. A picture with no text loses nothing.
    """
    wordiness = np.minimum(lengths / np.median(lengths[is_best]), 1)
    witnesses = wordiness * (log_odds >= 0)
    named = witnesses @ held / (witnesses.sum() + 2)
    evidence: Floats = np.log1p(-named) * wordiness * (1 - held)
    return evidence


def _strictness(log_odds: Floats, has_picture: Mask, texts: Texts, vectors_at: VectorsAt) -> float:
    """How far the captions that have the words, and those that lack them, are on pictures of different looks.

    Tags that were merely left out are missing all over, which gives 0. A catalogue's categories give about 1.
    """
    captioned = texts.has_caption & has_picture
    naming = evenly(np.flatnonzero(captioned & texts.is_complete), _WITNESSES)
    silent = evenly(np.flatnonzero(captioned & ~texts.is_complete & (log_odds >= 0)), _WITNESSES)
    if min(len(naming), len(silent)) <= _NEIGHBOURS:
        return 0.0
    vectors = vectors_at(np.concatenate([naming, silent]))
    names = np.arange(len(vectors)) < len(naming)
    nearest, _ = neighbours(unit(vectors - vectors.mean(axis=0)), _NEIGHBOURS)
    across = (names[nearest] != names[:, None]).mean(axis=1).sum()
    by_chance = 2 * len(naming) * len(silent) / len(names)
    return float(max(1 - (across + 1) / (by_chance + 1), 0)) ** 2
