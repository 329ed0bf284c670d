"""How much more than usual each result is chosen when it is looked at, even one that was never shown."""

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, best_first, evenly, positions_among, sigmoid, unit
from intently.core.clicks import Clicks, Counts
from intently.core.pool import Pool
from intently.core.visits import WORTH
from intently.learning.rates import Account, weighed_rates
from intently.ranking.auto.exposure import exposure
from intently.ranking.auto.kinds import kinds_of
from intently.ranking.auto.senses import Senses
from intently.ranking.auto.space import QuerySpace, looks_of

# Clicks may follow kinds of pictures, single pictures, or both.
_ACCOUNTS = (Account(1.5, 0.0, -0.5), Account(0.2, 1.2, -4.0), Account(0.8, 0.25, -4.0))
_LEVEL_SPREAD, _DEPTH_SPREAD = 2.0, 0.2  # the position bias is never known exactly
_FEW_CLICKS, _LEAST_TRUST = 4.0, 0.03
_LEAST_CLIENTS, _SURPRISE = 3, 2.0
_LEAST_OWN_VARIANCE = 0.03
_COVERED = 0.7
_MEMBERS, _FEWEST_MEMBERS = 64, 40
_SAME_KIND, _FEWEST_SHOWINGS, _FAIR_SHARE = 0.75, 5, 0.1


def is_crowd(clicks: Clicks) -> bool:
    """Whether enough clients have clicked for their choices to move anyone else's results."""
    return len(np.unique(clicks.choosers)) >= _LEAST_CLIENTS or bool(_has_many(clicks.counts).any())


def _has_many(counts: Counts) -> Mask:
    """A total does not say how many clients it had, but no single one gives this much."""
    return counts.unplaced > max(WORTH.values())


class Appeal:
    """A Gaussian process on clicks per examination, in which a result that is passed over is evidence too.

    It is weighed against the chance that the clicks are random, which gives `trust`. Its arrays follow
    `candidates`: the pool, and then the logged results beyond it.
    """

    def __init__(self, pool: Pool, clicks: Clicks, has_senses: bool) -> None:
        self.pool, pooled = pool, clicks.positions(pool.candidates)
        beyond = np.setdiff1d(np.arange(len(clicks.items)), pooled)
        self.candidates: Ints = np.append(pool.candidates, clicks.items[beyond])
        at, each = np.append(pooled, beyond), np.arange(len(self.candidates))
        # A product's clicks go to its best picture, so that they count once. The others share its own part.
        _, firsts, result = np.unique(at, return_index=True, return_inverse=True)
        best = np.where(at < 0, each, firsts[result])
        counts = clicks.counts[np.where(best == each, at, -1)]
        self._shown, self.features = counts.shown, self._features(counts, has_senses)

        observed, usual, depths = exposure(counts, pool.prior.matches)
        nuisances = np.column_stack([np.full(len(usual), _LEVEL_SPREAD), _DEPTH_SPREAD * depths])
        rates = weighed_rates(self.features, nuisances, _ACCOUNTS, observed, usual)
        lifts = self.features @ rates.weights + rates.own[best]
        self.lifts: Floats = lifts - usual @ lifts / max(usual.sum(), 1e-12)
        self.covariance = rates.covariance
        self.own_variances: Floats = (rates.own_variances + _LEAST_OWN_VARIANCE / (1 + usual))[best]

        trust = float(sigmoid(rates.log_evidence) * observed.sum() / (observed.sum() + _FEW_CLICKS))
        self.trust = trust if trust >= _LEAST_TRUST else 0.0
        # Enough people chose it, clearly more often than usual, for the first stage's doubts to give way.
        voters = np.bincount(clicks.choices, minlength=len(clicks.items) + 1)[at]
        is_surprising = observed - usual > _SURPRISE * np.sqrt(usual + 1)
        self.is_vouched: Mask = ((_has_many(counts) | (voters >= _LEAST_CLIENTS)) & is_surprising)[best]

    def of(self, candidates: Ints) -> Floats:
        """The log-appeal of any candidates, as far as it is trusted."""
        return np.append(self.trust * self.lifts, 0)[positions_among(candidates, self.candidates)]

    def newcomers(self, among: Ints, count: int) -> Ints:
        """The first of each kind that has had less than its share of attention, as positions in `among`."""
        kinds, seen = unit(self.features[among]), np.flatnonzero(self._shown)
        attention = (kinds @ unit(self.features[seen]).T > _SAME_KIND) @ self._shown[seen]
        is_new = kinds.any(axis=1) & (attention < max(_FEWEST_SHOWINGS, _FAIR_SHARE * self._shown.max()))
        found = list[int]()
        while len(seen) and is_new.any() and len(found) < count:
            found.append(int(is_new.argmax()))
            is_new &= kinds @ kinds[found[-1]] <= _SAME_KIND
        return np.array(found, np.int64)

    def _features(self, counts: Counts, has_senses: bool) -> Floats:
        """From the senses' space if that holds what was clicked, since the first page has fitted it."""
        pool, clicked = self.pool, counts.clicked + counts.unplaced
        is_inside = np.append(pool.prior.matches, np.zeros(len(clicked) - len(pool), bool))
        # Beside many matches, what look-alikes a weak result has makes no difference.
        matters = pool.collection.first_stage(self.candidates).matches | (is_inside.sum() < _FEWEST_MEMBERS)
        if has_senses and clicked @ is_inside >= _COVERED * (clicked @ matters) and pool.once(Senses).space:
            return _spread_out(pool.once(_kinds_of_matches), is_inside)
        is_inside[: min(_FEWEST_MEMBERS, len(pool))] = True
        seen = best_first(telling := clicked + counts.examined, _MEMBERS)
        chosen = np.union1d(evenly(np.flatnonzero(is_inside), _MEMBERS), seen[telling[seen] > 0])
        is_inside[chosen] = True
        members = self.candidates[chosen[pool.collection.has_picture(self.candidates[chosen])]]
        if len(members) < 3:
            return np.zeros((len(clicked), 0))
        space = QuerySpace(looks_of(Pool(pool.collection, members)))
        return _spread_out(kinds_of(pool.collection, self.candidates[is_inside], space, members), is_inside)


def _kinds_of_matches(pool: Pool) -> Floats:
    senses = pool.once(Senses)
    assert senses.space
    return kinds_of(pool.collection, pool.candidates[pool.prior.matches], senses.space, senses.landmarks)


def _spread_out(rows: Floats, where: Mask) -> Floats:
    """Other candidates are of no known kind, and are judged by their own clicks alone."""
    whole = np.zeros((len(where), rows.shape[1]), np.float32)
    whole[where] = rows
    return whole
