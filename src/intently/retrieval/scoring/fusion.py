"""Fusing text with the model's reading of the pictures, by judging for each query what each side knows.

Scores are the model's log-odds, counted from those of a match, and text adds to them. It adds little where
the model can see what the words mean ("snow"): tags are often wrong about such things, and often missing.
It decides where the model cannot (a brand, a name, a code), or where the words make up a short title.
"""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Mask, evenly, in_proportion, neighbours, sigmoid, unit
from intently.core.pool import Ranking
from intently.retrieval.scoring.smoothing import VectorsAt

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


class Fusion:
    """Fitted to one query's field, in which each candidate stands for as many as its weight says.

    `answerable` is the log-odds that the model sees a match at all.
    """

    def __init__(
        self,
        log_odds: Floats,
        has_picture: Mask,
        weights: Floats,
        answerable: float,
        texts: Texts,
        vectors_at: VectorsAt,
    ) -> None:
        self._top_score, self._bar = float(texts.scores.max(initial=0)), None
        if not self._top_score:
            return
        seen, held = _seen(log_odds, has_picture), texts.coverage**2
        is_best = texts.coverage >= 0.999 * texts.coverage.max()
        is_partial = (texts.coverage > 0) & ~texts.is_complete & ~is_best
        self._blindness = 1.0
        if not texts.codes:
            told = _blindness(log_odds, weights * has_picture, is_best, is_partial)
            self._blindness = max(told, float(sigmoid(-answerable)))
        complete = in_proportion(weights * texts.is_complete)
        self._terseness = _terseness(texts.focus[complete])
        self._strictness = self._terseness and self._terseness * _strictness(
            seen, weights * has_picture, texts, vectors_at
        )
        # A text that leaves the words out says as much as texts are reliable in naming what the model sees.
        self._usual_length = np.median(texts.lengths[in_proportion(weights * is_best)])
        witnesses = self._wordiness(texts) * (seen >= 0) * weights
        self._silence = np.log1p(-(witnesses @ held) / (witnesses.sum() + 2))
        if self._terseness and is_partial.any():
            self._bar = max(float(np.quantile(seen[complete], 0.9)), 0) + _STRICT_WEIGHT * self._blindness

    def __call__(self, log_odds: Floats, has_picture: Mask, texts: Texts) -> Ranking:
        """The evidence has the scores' scale."""
        seen = _seen(log_odds, has_picture)
        # What merely looks like a code's name is no match for it.
        scores = seen - _BLIND_WEIGHT * (texts.codes == 1) * ~texts.is_complete
        if not self._top_score:
            return Ranking(scores, scores)

        held = texts.coverage**2  # half of a query says far less than half as much
        weight = text_weight(
            np.maximum(texts.focus, np.minimum(texts.titling, _MOST_TITLING)), self._blindness
        )
        strength = 0.8 + 0.2 * np.minimum(texts.scores / self._top_score, 1)
        # A short title names what matters, so what it lacks counts. A sentence or tags may lack anything.
        lacks = texts.has_caption & ~texts.is_complete
        strictness = lacks * self._strictness
        silence = np.minimum(
            self._silence * self._wordiness(texts) * (1 - held), -_STRICT_WEIGHT * strictness
        )
        scores = scores + held * strength * weight * (1 - strictness) + silence
        if self._bar is None:
            return Ranking(scores, scores)

        # "Puma sandals" rank well for "nike sandals", but match only if the model plainly sees the rest.
        return Ranking(scores, scores + self._terseness * lacks * np.minimum(seen - self._bar - scores, 0))

    def _wordiness(self, texts: Texts) -> Floats:
        """A picture with no text loses nothing by its silence."""
        wordiness: Floats = np.minimum(texts.lengths / self._usual_length, 1)
        return wordiness


def text_weight(focus: Floats, blindness: float) -> Floats:
    """What a text that holds the whole query adds, at most."""
    focused: Floats = np.minimum(_FOCUS_WEIGHT * focus**2, _BLIND_WEIGHT)
    return focused + (_LEAST_WEIGHT + _BLIND_WEIGHT * blindness**3)


def _seen(log_odds: Floats, has_picture: Mask) -> Floats:
    """A picture that is still unread starts just short of a match, so that its text decides."""
    return np.where(has_picture, log_odds, -_LEAST_WEIGHT / 2)


def _terseness(focus: Floats) -> float:
    """From 0 to 1, how sure it is that the texts which hold the query are short titles."""
    return (
        float(np.interp(np.median(focus), _TERSE_FOCUS, (0, 1)) * (1 - 0.5 ** len(focus)))
        if len(focus)
        else 0.0
    )


def _blindness(log_odds: Floats, weights: Floats, is_best: Mask, is_partial: Mask) -> float:
    """From 0, if the model tells the best text matches from their rivals, to 1, if it only guesses.

    The rivals hold a part of the query. So "levi shirts" tests the brand, and not whether shirts can be seen.
    """
    is_rival = is_partial if weights @ is_partial >= _FEWEST_RIVALS else ~is_best
    if not len(rivals := np.sort(log_odds[in_proportion(weights * is_rival)])):
        return 1.0
    wins = np.searchsorted(rivals, log_odds[in_proportion(weights * is_best)]) / len(rivals)
    area_under_curve = (wins.sum() + 0.5) / (len(wins) + 1)  # one more, at chance, since few prove little
    return float(min(2 * (1 - area_under_curve), 1))


def _strictness(log_odds: Floats, weights: Floats, texts: Texts, vectors_at: VectorsAt) -> float:
    """How far the captions that have the words, and those that lack them, are on pictures of different looks.

    Tags that were merely left out are missing all over, which gives 0. A catalogue's categories give about 1.
    """
    naming, silent = (
        np.unique(evenly(in_proportion(weights * (texts.has_caption & each)), _WITNESSES))
        for each in (texts.is_complete, ~texts.is_complete & (log_odds >= 0))
    )
    if min(len(naming), len(silent)) <= _NEIGHBOURS:
        return 0.0
    vectors = vectors_at(np.concatenate([naming, silent]))
    names = np.arange(len(vectors)) < len(naming)
    nearest, _ = neighbours(unit(vectors - vectors.mean(axis=0)), _NEIGHBOURS)
    across = (names[nearest] != names[:, None]).mean(axis=1).sum()
    by_chance = 2 * len(naming) * len(silent) / len(names)
    return float(max(1 - (across + 1) / (by_chance + 1), 0)) ** 2
