"""The default asker: look widely until there is a yes, and then ask where the classifier is in doubt."""

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, evenly, unit
from intently.core.pool import Pool
from intently.core.query import Query
from intently.learning.teaching import taught
from intently.ranking.asker import Asker, answers_of

_PATIENCE = 2  # the number of noes after which a prompt is trusted half as much
_COVERED = 1000
_UNLIKELIEST = -8.0


def ask(query: Query, pool: Pool, choices: Ints, count: int) -> Ints:
    points, is_yes = answers_of(query, pool)
    odds = query.concept.log_odds(pool.vectors) if query.concept else _wanted(pool, points, is_yes)
    centre = pool.vectors[pool.has_picture].mean(axis=0)
    looks, odds = unit(pool.vectors[choices] - centre), odds[choices]
    if is_yes.any():
        return choices[_doubtful(looks, odds, count)]
    return choices[_covering(looks, odds, unit(points - centre), count)]


def _doubtful(looks: Floats, odds: Floats, count: int) -> list[int]:
    """Looking just like another of the questions costs one in log-odds."""
    worth, near, chosen = -np.abs(odds), np.zeros(len(looks)), []
    for _ in range(count):
        chosen.append(best := int((worth - near).argmax()))
        worth[best], near = -np.inf, np.maximum(near, looks @ looks[best])
    return chosen


def _covering(looks: Floats, odds: Floats, noes: Floats, count: int) -> list[int]:
    """Each question stands for as many likely pictures as it can, of those that no other stands for."""
    hopes = np.exp(np.minimum(odds, 0) * _PATIENCE / (_PATIENCE + len(noes))).astype(np.float32)
    others = evenly(np.arange(len(looks)), _COVERED)
    alike, near = looks @ looks[others].T, (looks[others] @ noes.T).max(axis=1, initial=0)
    chosen: list[int] = []
    for _ in range(count):
        gains = (alike - near).clip(0) @ hopes[others] * np.sqrt(hopes)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        near = np.maximum(near, alike[best])
    return chosen


def _wanted(pool: Pool, points: Floats, is_yes: Mask) -> Floats:
    """The log-odds of a like. Until there are some, any match is as likely as not to be what is meant."""
    hunches, usual = pool.prior.evidence.clip(_UNLIKELIEST, 0), pool.vectors[pool.has_picture]
    own = hunches[(points @ pool.vectors.T).argmax(axis=1)]
    return taught(points, own, is_yes, usual, float(hunches.mean()))(pool.vectors, hunches)


ASKER = Asker("auto", "varied pictures, where the classifier is most in doubt", ask)
