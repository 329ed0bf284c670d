"""What the methods that read statements share: whom they judge, and what they say of contradictions."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from intently.core.arrays import Floats, Mask
from intently.core.attributes import Statement
from intently.core.pool import Pool, Ranking
from intently.ranking.parts.likeness import by_look

Bar = tuple[str, int, float]  # a statement's scale, the way to go along it, and from where

_REACH = 2000  # matches beyond the pool

NO_REFERENCE = "with no picture to compare with, {} is said of the usual match"
CONTRADICTION = "the statements about {} contradict each other, so what comes closest is first"
UNMET = "no match meets every statement, so what comes closest is first"


def within_reach(pool: Pool, aim: Floats, rank: Callable[[Pool], Ranking]) -> Ranking:
    """Rank the pool and the further matches that lie nearest to an aim. The rest then match no longer."""
    beyond = pool.lacking(pool.collection.nearest(aim[None], sys.maxsize, 0))
    judged = pool.widened(beyond[:_REACH])
    ranking, rest = rank(judged), len(beyond[_REACH:])
    return replace(
        ranking,
        scores=np.append(ranking.scores, ranking.scores.min() - 1 - np.arange(rest) / max(rest, 1)),
        evidence=np.append(ranking.evidence, np.full(rest, -np.inf)),
        pool=judged.widened(beyond).unless(pool),
        is_closed=True,
    )


def by_count(
    pool: Pool, scores: Floats, met: Floats, said: Sequence[Statement], bars: Sequence[Bar], same: float = 0
) -> Ranking:
    """The first stage's matches lead, and those of them that meet the most statements still match."""
    able = pool.prior.matches & pool.has_picture
    most = met[able].max(initial=0)
    evidence = np.where(pool.has_picture & (met >= most), pool.prior.evidence, -np.inf)
    notes = notes_on(said, bars, same, most == len(said) or not able.any())
    return Ranking(by_look(pool, scores).falling_scores(), evidence, notes=notes)


def usual_ones(pool: Pool, evidence: Floats) -> Mask:
    """Those that set an attribute's scale: the matches or, if there are none, all that have a picture."""
    matches: Mask = (evidence >= 0) & pool.has_picture
    return matches if matches.sum() > 1 else pool.has_picture


def notes_on(
    statements: Sequence[Statement], bars: Sequence[Bar], same: float, is_met: bool
) -> tuple[str, ...]:
    """`same` is how far equals may differ, and `is_met` says whether some match meets every statement."""
    loose = [repr(str(each)) for each in statements if each.comparison and not each.reference]
    notes = [NO_REFERENCE.format(" and ".join(loose))] if loose else []
    floors, ceilings, spoken = dict[str, float](), dict[str, float](), dict[str, str]()
    for each, (name, sign, bar) in zip(statements, bars, strict=True):
        slack, spoken[name] = 0 if sign else same, each.attribute
        floors[name] = max(floors.get(name, -np.inf), bar - slack if sign >= 0 else -np.inf)
        ceilings[name] = min(ceilings.get(name, np.inf), bar + slack if sign <= 0 else np.inf)
    clashes = [repr(spoken[name]) for name in floors if floors[name] >= ceilings[name]]
    return (*notes, *([CONTRADICTION.format(" and ".join(clashes))] if clashes else [UNMET] * (not is_met)))
