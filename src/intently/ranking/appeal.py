"""How much more than usual each result is chosen when it is looked at, even one that was never shown."""

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, best_first, evenly, sigmoid, softmax
from intently.core.clicks import Clicks, Counts
from intently.core.pool import Pool
from intently.learning.rates import fit_rates
from intently.ranking.kinds import kinds_of
from intently.ranking.senses import Senses
from intently.ranking.space import QuerySpace, looks_of

# What clicks may follow: the variance of log-appeal between kinds, that within one, and the prior log-odds.
_ACCOUNTS = ((1.5, 0.0, -0.5), (0.8, 0.25, -4.0), (0.2, 1.2, -4.0))
_CHANCE = (0.0, 0.0, 0.0)  # or they follow only the positions
_LEVEL_SPREAD, _DEPTH_SPREAD = 2.0, 0.2  # the position bias is never known exactly
_FEW_CLICKS, _LEAST_TRUST = 4.0, 0.03
_COVERED = 0.7
_MEMBERS, _FEWEST_MEMBERS = 100, 40
_LEAST_VOUCHERS = 3
_LEAST_OWN_VARIANCE = 0.03


class Appeal:
    """A Gaussian process on clicks per examination, in which a result that is passed over is evidence too.

    It is weighed against the chance that the clicks are random, which gives `trust`.
    """

    def __init__(self, pool: Pool, clicks: Clicks, has_senses: bool) -> None:
        self.pool = pool
        logged = clicks.items[np.argsort(-clicks.counts.corrected, kind="stable")]
        beyond = logged[~np.isin(clicks.positions(logged), clicks.positions(pool.candidates))]
        self.candidates: Ints = np.concatenate([pool.candidates, beyond])
        self._at = clicks.positions(self.candidates)
        self.voters: Ints = np.append(np.bincount(clicks.choices, minlength=len(clicks.items)), 0)[self._at]
        counts = clicks.counts[self._at]
        self.features = self._features(counts, has_senses)
        self._fit(_for_one_picture_each(counts, self._at))

    def of(self, candidates: Ints) -> Floats:
        """The log-appeal of any candidates, as far as it is trusted."""
        lifts = dict(zip(self.candidates.tolist(), (self.trust * self.lifts).tolist(), strict=True))
        return np.array([lifts.get(each, 0.0) for each in candidates.tolist()])

    def _features(self, counts: Counts, has_senses: bool) -> Floats:
        """From the senses' space if that holds what was clicked, since the first page has fitted it."""
        pool, clicked = self.pool, counts.clicked + counts.unplaced
        is_inside = np.append(pool.prior.matches, np.zeros(len(clicked) - len(pool), bool))
        if has_senses and clicked @ is_inside >= _COVERED * clicked.sum() and pool.once(Senses).space:
            return _spread_out(pool.once(_kinds_of_matches), is_inside)
        is_inside[: min(_FEWEST_MEMBERS, len(pool))] = True
        seen = best_first(telling := clicked + counts.examined, _MEMBERS)
        chosen = np.union1d(evenly(np.flatnonzero(is_inside), _MEMBERS), seen[telling[seen] > 0])
        is_inside[chosen] = True
        members = self.candidates[chosen[pool.collection.has_picture(self.candidates[chosen])]]
        if len(members) < 3:
            return np.zeros((len(clicked), 0))
        space = QuerySpace(looks_of(Pool(pool.collection, members)))
        return _spread_out(
            kinds_of(Pool(pool.collection, self.candidates[is_inside]), space, members), is_inside
        )

    def _fit(self, counts: Counts) -> None:
        is_offered = counts.unplaced > 0
        is_offered[: len(self.pool)] |= self.pool.prior.matches
        observed, usual = _observed(counts, is_offered)
        seen = np.flatnonzero(usual > 0)
        depths = counts.depth[seen] / np.maximum(counts.examined[seen], 1e-12)
        depths = (depths - counts.depth.sum() / max(counts.examined.sum(), 1e-12)) * (
            counts.examined[seen] > 0
        )
        design = np.column_stack([np.ones(len(seen)), depths, self.features[seen]])

        fits = []
        for between, within, _ in (*_ACCOUNTS, _CHANCE):
            spreads = np.append(
                [_LEVEL_SPREAD, _DEPTH_SPREAD], [between**0.5] * self.features.shape[1] * (between > 0)
            )
            fits.append(fit_rates(design[:, : len(spreads)], spreads, within, observed[seen], usual[seen]))
        odds = np.array([fit.log_evidence - fits[-1].log_evidence for fit in fits[:-1]])
        odds += [prior for *_, prior in _ACCOUNTS]
        trust = float(sigmoid(np.logaddexp.reduce(odds))) * observed.sum() / (observed.sum() + _FEW_CLICKS)
        self.trust: float = trust if trust >= _LEAST_TRUST else 0.0

        own, variances, shares = np.zeros(len(usual)), np.zeros(len(usual)), softmax(odds)
        weights, self.covariance = np.zeros(self.features.shape[1]), np.zeros(2 * [self.features.shape[1]])
        for share, fit, (_, within, _) in zip(shares, fits, _ACCOUNTS, strict=False):
            weights += share * fit.weights[2:]
            self.covariance += share * fit.covariance[2:, 2:]
            own[seen] += share * fit.own
            variances += share * within
            variances[seen] += share * (fit.own_variances - within)
        # A product's other pictures share its own part.
        speaker = np.zeros(self._at.max() + 1, np.int64)
        speaker[self._at[self._at >= 0][::-1]] = np.flatnonzero(self._at >= 0)[::-1]
        speakers = np.where(self._at >= 0, speaker[self._at], np.arange(len(usual)))
        lifts = self.features @ weights + own[speakers]
        self.lifts: Floats = lifts - usual @ lifts / max(usual.sum(), 1e-12)
        self.own_variances: Floats = (variances + _LEAST_OWN_VARIANCE / (1 + usual))[speakers]
        # Enough people chose it, clearly more often than usual, for the first stage's doubts to give way.
        surprise = (observed - usual) / np.sqrt(usual + 1)
        self.is_vouched: Mask = (
            (np.maximum(self.voters, counts.unplaced) >= _LEAST_VOUCHERS) & (surprise > 2)
        )[speakers]


def _observed(counts: Counts, is_offered: Mask) -> tuple[Floats, Floats]:
    """The clicks, and those that there would be if all results had the same appeal.

    A purchase moves the estimate further than a click, but is no more certain. Where a log does not say what
    was shown, all that was clicked and all that matches is taken to have been shown alike.
    """
    placed = counts.chosen * counts.clicked.sum() / max(counts.chosen.sum(), 1e-12)
    usual = counts.examined * placed.sum() / max(counts.examined.sum(), 1e-12)
    return placed + counts.unplaced, usual + is_offered * counts.unplaced.sum() / max(is_offered.sum(), 1)


def _for_one_picture_each(counts: Counts, at: Ints) -> Counts:
    """A product's clicks go to its best picture alone, so that they count once."""
    firsts = np.unique(at, return_index=True)[1]
    return counts[np.where(np.isin(np.arange(len(at)), firsts), np.arange(len(at)), -1)]


def _kinds_of_matches(pool: Pool) -> Floats:
    senses = pool.once(Senses)
    assert senses.space
    return kinds_of(
        Pool(pool.collection, pool.candidates[pool.prior.matches]), senses.space, senses.landmarks
    )


def _spread_out(rows: Floats, where: Mask) -> Floats:
    """Other candidates are of no known kind, and are judged by their own clicks alone."""
    whole = np.zeros((len(where), rows.shape[1]), np.float32)
    whole[where] = rows
    return whole
