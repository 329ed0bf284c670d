"""Scoring new orders by inverse propensity weights (Joachims, Swaminathan and Schnabel, 2017)."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from intently.core.arrays import Floats, Ints
from intently.core.visits import topic_of
from intently.evaluation.measures import holm, paired_p
from intently.evaluation.replays.history import HeldOut
from intently.evaluation.replays.propensities import PLAUSIBLE, Curves
from intently.evaluation.replays.results import Gain, Replayed, Verdict, WorseQuery

_ROUNDS = 2000
_FEWEST_CLIENTS, _FEWEST_OF_A_QUERY = 30, 10
_SIGNIFICANT = 0.05
_MOST_LISTED = 100


def scored(
    visits: Sequence[HeldOut], places: Sequence[Ints], curves: Mapping[int, Curves], seed: int
) -> Replayed:
    """For visits with clicks. `places` gives, for each one's results, where they now stand in the list."""
    logged = np.array([visit.weight * sum(visit.worths.values()) for visit in visits])
    gains = np.array([_gains(*each, curves[each[0].columns]) for each in zip(visits, places, strict=True)])
    numbers = dict[object, int]()
    clients = np.array([numbers.setdefault(visit.client, len(numbers)) for visit in visits])
    gain, if_flatter = _intervals(clients, logged, gains, seed)
    changed = float(np.mean([(np.diff(each) < 0).any() for each in places]))
    is_measured = all(each.is_measured for each in curves.values())
    verdict = _verdict(gain, if_flatter, changed, len(numbers), is_measured)
    return Replayed(*verdict, gain, if_flatter, changed, _worse(visits, logged, gains[:, PLAUSIBLE // 2]))


def _gains(visit: HeldOut, places: Ints, curves: Curves) -> Floats:
    clicked, first = np.array(list(visit.worths)), visit.skipped + 1
    ratios = curves.ratios(first + clicked, first + places[clicked])
    gains: Floats = visit.weight * np.array(list(visit.worths.values())) @ (ratios - 1)
    return gains


def _intervals(clients: Ints, logged: Floats, gains: Floats, seed: int) -> tuple[Gain, Gain]:
    """A bootstrap over clients, in which each round also takes another of the plausible curves."""
    random, logged = np.random.default_rng(seed), np.bincount(clients, logged).astype(float)
    by_curve = np.array([np.bincount(clients, column) for column in gains.T])
    rounds = np.empty((_ROUNDS, 2))
    for round in range(_ROUNDS):
        drawn = np.bincount(random.integers(len(logged), size=len(logged)), minlength=len(logged))
        rounds[round] = by_curve[[round % PLAUSIBLE, -1]] @ drawn / (logged @ drawn)
    estimates = by_curve[[PLAUSIBLE // 2, -1]].sum(axis=1) / logged.sum()
    gain, if_flatter = np.vstack([estimates, np.quantile(rounds, [0.025, 0.975], axis=0)]).T.tolist()
    return Gain(*gain), Gain(*if_flatter)


def _verdict(
    gain: Gain, if_flatter: Gain, changed: float, clients: int, is_measured: bool
) -> tuple[Verdict, str]:
    if not changed:
        return "same", "It left every clicked list in the logged order."
    if clients < _FEWEST_CLIENTS:
        return "unclear", f"A verdict needs clicks from {_FEWEST_CLIENTS} clients, and this has {clients}."
    if gain.high < 0:
        if is_measured:
            return "worse", "It would have drawn fewer clicks than the logged order."
        return "probably worse", "It would have drawn fewer clicks, if position matters no more than assumed."
    if gain.low <= 0:
        return "unclear", "The log shows no difference from the logged order that chance could not explain."
    if if_flatter.low <= 0:
        return "unclear", "There is a gain, but it may vanish if position matters less than the curve says."
    if is_measured:
        return "better", "It would have drawn more clicks than the logged order."
    return "probably better", "It would have drawn more clicks, even under a flatter curve than is assumed."


def _worse(visits: Sequence[HeldOut], logged: Floats, gains: Floats) -> tuple[WorseQuery, ...]:
    """Among many queries some lose by chance, so their tests are corrected for their number."""
    by_client = defaultdict[str, dict[object, Floats]](lambda: defaultdict(lambda: np.zeros(2)))
    for visit, before, gain in zip(visits, logged, gains, strict=True):
        by_client[topic_of(visit.text)][visit.client] += (before, gain)
    sums = {text: np.array(list(each.values())).T for text, each in by_client.items()}
    p = holm(
        {
            text: paired_p((before + gain).tolist(), before.tolist())
            for text, (before, gain) in sums.items()
            if len(gain) >= _FEWEST_OF_A_QUERY
        }
    )
    losses = sorted((gain.sum(), text) for text, (_, gain) in sums.items() if gain.sum() < -1e-9)
    return tuple(
        WorseQuery(
            text, len(by_client[text]), float(loss / sums[text][0].sum()), p.get(text, 1) < _SIGNIFICANT
        )
        for loss, text in losses[:_MOST_LISTED]
    )
