"""Ranking by what earlier visitors chose, while still showing what they have not seen."""

import numpy as np

from intently.core.arrays import Ints, best_first, positions_among
from intently.core.pool import Ranking
from intently.ranking.auto.appeal import Appeal
from intently.ranking.parts.likeness import in_order

# Below this score, the first stage's doubt costs this much appeal for each point. Above it, little.
_SURE, _DOUBT, _SOFTNESS = 3.0, 0.8, 0.7
_SLOPE, _CALLERS_SLOPE = 0.0005, 0.1
_VOUCHED_EVIDENCE = 2.0
_NEWCOMERS_PLACES, _SLIGHT_DOUBT = (10, 20, 30), 0.5
_PAGE, _CONTENDERS = 30, 200
_CURIOSITY, _HEAD = 1.5, 8  # in standard deviations. It grows from none over the first places
_LOOKS_AT_TOP, _FALL = 1.0, 0.7  # how much showing a result is expected to teach, by its position


def toward_crowd(base: Ranking, appeal: Appeal, is_callers: bool) -> Ranking:
    """`base` is the order without clicks, which stands as far as the clicks may be random."""
    given = appeal.pool
    if not appeal.trust:
        return base
    vouched = appeal.candidates[appeal.is_vouched]
    start = base.pool or given
    pool = start.widened(vouched[given.collection.allows(vouched)])
    added = pool.prior[np.arange(len(start), len(pool))]
    scores, evidence = np.append(base.scores, added.scores), np.append(base.evidence, added.evidence)
    at = positions_among(pool.candidates, appeal.candidates)
    is_vouched = np.append(appeal.is_vouched, False)[at] & (appeal.trust > 0.5) & (evidence > -np.inf)
    evidence = np.where(is_vouched, np.maximum(evidence, _VOUCHED_EVIDENCE), evidence)
    doubts = _DOUBT * _SOFTNESS * np.logaddexp(0, (_SURE - scores) / _SOFTNESS)
    worths = (_CALLERS_SLOPE if is_callers else _SLOPE) * scores - doubts
    doubts[is_vouched], worths[is_vouched] = doubts.min(), worths.max()
    ranking = Ranking(worths + appeal.trust * np.append(appeal.lifts, 0)[at], evidence)
    order = _exploring(ranking, appeal, at) if ranking.matches.any() else ranking.order()
    sure = order[(ranking.matches & (at >= 0) & (doubts <= doubts.min() + _SLIGHT_DOUBT))[order]]
    for place, newcomer in zip(
        _NEWCOMERS_PLACES, sure[appeal.newcomers(at[sure], len(_NEWCOMERS_PLACES))], strict=False
    ):
        if newcomer not in order[:place]:
            order = np.insert(order[order != newcomer], place - 1, newcomer)
    return Ranking(in_order(ranking, order), evidence, pool.unless(given))


def _exploring(ranking: Ranking, appeal: Appeal, at: Ints) -> Ints:
    """Fill the first page by upper confidence bounds (Desautels et al., 2014).

    Each pick is taken to settle some doubt about its kind, so that one unknown kind does not fill the page.
    """
    order, able = ranking.order(), np.flatnonzero(ranking.matches & (at >= 0))
    reach = appeal.features[at[able]] @ appeal.covariance
    variances = np.vecdot(reach, appeal.features[at[able]])
    hopes = ranking.scores[able] + appeal.trust * np.sqrt(variances + appeal.own_variances[at[able]])
    best = np.union1d(best_first(hopes, _CONTENDERS), best_first(ranking.scores[able], _PAGE))
    chosen, reach, variances = able[best], reach[best], variances[best]
    features, own, scores = (
        appeal.features[at[chosen]],
        appeal.own_variances[at[chosen]],
        ranking.scores[chosen],
    )
    picks, settled = [], np.zeros((min(_PAGE, len(chosen)), len(chosen)))
    for turn in range(len(settled)):
        curiosity = appeal.trust * _CURIOSITY * min(turn / _HEAD, 1)
        picks.append(pick := int(np.argmax(scores + curiosity * np.sqrt(variances.clip(0) + own))))
        shared = reach @ features[pick] - settled[:turn, pick] @ settled[:turn]
        noise = own[pick] + (turn + 1) ** _FALL / _LOOKS_AT_TOP
        settled[turn] = shared / np.sqrt(max(variances[pick], 0) + noise)
        variances -= settled[turn] ** 2
        scores[pick] = -np.inf
    return np.concatenate([chosen[picks], order[~np.isin(order, chosen[picks])]])
