"""A Gaussian process on the logarithm of a rate, from counts, by Laplace's approximation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from intently.core.arrays import Floats, softmax

_MOST_STEPS, _LONGEST_STEP, _CLOSE = 12, 1.5, 0.1


class Rates(NamedTuple):
    """A point's log-rate is linear in its features, plus a part of its own."""

    weights: Floats
    covariance: Floats  # of the weights
    own: Floats
    own_variances: Floats
    log_evidence: float


class Account(NamedTuple):
    """One belief about how log-rates vary."""

    shared_variance: float  # of each weight
    own_variance: float
    log_odds: float  # beforehand, against all rates being equal


def weighed_rates(
    features: Floats, nuisances: Floats, accounts: Sequence[Account], counts: Floats, usual: Floats
) -> Rates:
    """The accounts' fits, averaged by their evidence, which is given as log-odds against equal rates.

    `nuisances` are features that every account allows for, scaled by how much they are expected to matter.
    """
    seen, skipped = usual > 0, nuisances.shape[1]
    counts, usual, nuisances = counts[seen], usual[seen], nuisances[seen]
    chance, fits = fit_rates(nuisances, 0.0, counts, usual).log_evidence, []
    for shared, alone, prior in accounts:
        fit = fit_rates(np.hstack([nuisances, shared**0.5 * features[seen]]), alone, counts, usual)
        own, variances = np.zeros(len(seen)), np.full(len(seen), alone)
        own[seen], variances[seen] = fit.own, fit.own_variances
        weights, covariance = shared**0.5 * fit.weights[skipped:], shared * fit.covariance[skipped:, skipped:]
        fits.append(Rates(weights, covariance, own, variances, fit.log_evidence - chance + prior))
    *parts, odds = (np.array(each) for each in zip(*fits, strict=True))
    weights, covariance, own, variances = (np.tensordot(softmax(odds), part, 1) for part in parts)
    return Rates(weights, covariance, own, variances, float(np.logaddexp.reduce(odds)))


def fit_rates(features: Floats, own_variance: float, counts: Floats, usual: Floats) -> Rates:
    """`usual` are the counts at a log-rate of 0. Beforehand, each weight has a variance of 1."""
    log_rates = np.log((counts + 2) / (usual + 2))
    for _ in range(_MOST_STEPS):
        expected = usual * np.exp(log_rates)
        targets, precisions = log_rates + counts / expected - 1, expected / (1 + own_variance * expected)
        curvature = (features.T * precisions) @ features + np.eye(features.shape[1])
        weights = np.linalg.solve(curvature, (precisions * targets) @ features)
        shared = features @ weights
        residuals = precisions * (targets - shared)
        step = shared + own_variance * residuals - log_rates
        log_rates += np.minimum(step, _LONGEST_STEP)
        if np.abs(step).max(initial=0) < _CLOSE:
            break
    fit = counts @ log_rates - usual @ np.exp(log_rates)
    penalty = weights @ weights + own_variance * residuals @ residuals
    volume = np.linalg.slogdet(curvature)[1] + np.log1p(own_variance * expected).sum()
    variances = own_variance / (1 + own_variance * expected)
    evidence = float(fit - (penalty + volume) / 2)
    return Rates(weights, np.linalg.inv(curvature), own_variance * residuals, variances, evidence)
