"""A first page that shows what a query can mean, so that searchers can choose and their clicks can tell."""

import numpy as np

from intently.core.arrays import Floats, Ints, positions_among
from intently.core.pool import Pool, Ranking
from intently.ranking.auto.senses import Senses
from intently.ranking.parts.likeness import in_order

_FIRST_SCREEN = 8
_KINDS = 14
_FEWER_LANDMARKS = 160  # they show the main kinds in a quarter of the time
_SURE, _GAP = 6.5, 2.5  # results with this much evidence, this close to the best, are as good as each other
_SHARPNESS = 3


def with_every_kind(pool: Pool) -> Ranking:
    """The first stage's order, except that equally good results take turns by kind.

    The best of the nth sense comes no later than about 2n-th.
    """
    senses = Senses(pool, _FEWER_LANDMARKS) if pool.collection.is_large else pool.once(Senses)
    leaders = senses.leaders()
    typical = _typical(pool, senses, leaders)
    if len(leaders) < 2 and not len(typical):
        return pool.prior
    wider = pool.widened(np.concatenate([typical, leaders]))
    order: list[int] = wider.prior.order().tolist()
    order = list(dict.fromkeys([order[0], *positions_among(typical, wider.candidates).tolist(), *order]))
    for number, leader in enumerate(positions_among(leaders, wider.candidates).tolist()):
        at = order.index(leader)
        order.insert(min(at, number + min(number + 1, _FIRST_SCREEN)), order.pop(at))
    return Ranking(in_order(wider.prior, np.array(order)), wider.prior.evidence, wider.unless(pool))


def _typical(pool: Pool, senses: Senses, leaders: Ints) -> Ints:
    first = pool.collection.first_stage(senses.landmarks)
    sure = np.flatnonzero((first.evidence >= _SURE) & (first.scores >= first.scores.max(initial=0) - _GAP))
    if not senses.space or len(sure) <= _KINDS:
        return senses.landmarks[:0]
    overlaps = senses.space.overlaps
    covered = overlaps[np.ix_(positions_among(leaders, senses.landmarks), sure)].max(axis=0) ** _SHARPNESS
    return senses.landmarks[sure[_covering(overlaps[np.ix_(sure, sure)] ** _SHARPNESS, covered)]]


def _covering(likeness: Floats, covered: Floats) -> Ints:
    """Greedy facility location: each pick adds most to how well all are represented."""
    picks = []
    for _ in range(_KINDS):
        gains = np.maximum(likeness, covered).sum(axis=1) - covered.sum()
        if gains.max() < 1e-2:
            break
        picks.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[picks[-1]])
    return np.array(picks, np.int64)
