"""The default asker: look widely until there is a yes, and then ask where the classifier is in doubt."""

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, unit
from intently.core.pool import Pool
from intently.core.query import Query
from intently.learning.teaching import taught
from intently.ranking.asker import Asker, answers_of

# The log-odds that it costs to look just like another question.
_REPETITION, _REPETITION_WHILE_LOOKING = 1.0, 4.0
_PATIENCE = 2  # the number of noes after which a prompt is trusted half as much
_UNLIKELIEST = -8.0


def ask(query: Query, pool: Pool, choices: Ints, count: int) -> Ints:
    points, is_yes = answers_of(query, pool)
    odds = query.concept.log_odds(pool.vectors) if query.concept else _wanted(pool, points, is_yes)
    centre = pool.vectors[pool.has_picture].mean(axis=0)
    looks, odds = unit(pool.vectors[choices] - centre), odds[choices]
    if is_yes.any():
        worth, cost, near = -np.abs(odds), _REPETITION, np.zeros(len(choices))
    else:
        worth, cost = np.minimum(odds, 0) * _PATIENCE / (_PATIENCE + len(points)), _REPETITION_WHILE_LOOKING
        near = (looks @ unit(points - centre).T).max(axis=1, initial=0)
    chosen = []
    for _ in range(count):
        chosen.append(best := int((worth - cost * near).argmax()))
        worth[best], near = -np.inf, np.maximum(near, looks @ looks[best])
    return choices[chosen]


def _wanted(pool: Pool, points: Floats, is_yes: Mask) -> Floats:
    """The log-odds of a like. Until there are some, any match is as likely as not to be what is meant."""
    hunches, usual = pool.prior.evidence.clip(_UNLIKELIEST, 0), pool.vectors[pool.has_picture]
    own = hunches[(points @ pool.vectors.T).argmax(axis=1)]
    return taught(points, own, is_yes, usual, float(hunches.mean()))(pool.vectors, hunches)


ASKER = Asker("auto", "varied pictures, where the classifier is most in doubt", ask)
