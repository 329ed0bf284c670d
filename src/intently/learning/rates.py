"""A Gaussian process on the logarithm of a rate, from counts, by Laplace's approximation."""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats

_MOST_STEPS, _LONGEST_STEP, _CLOSE = 12, 1.5, 0.05


@dataclass(frozen=True, slots=True)
class Rates:
    """A point's log-rate is linear in its features, plus a part of its own."""

    weights: Floats
    covariance: Floats  # of the weights
    own: Floats  # for each point that was counted
    own_variances: Floats
    log_evidence: float


def fit_rates(features: Floats, spreads: Floats, own_variance: float, counts: Floats, usual: Floats) -> Rates:
    """`usual` are the counts at a log-rate of 0, and `spreads` the weights' prior standard deviations."""
    scaled, log_rates = features * spreads, np.zeros(len(counts))
    for _ in range(_MOST_STEPS):
        expected = usual * np.exp(log_rates)
        targets, precisions = log_rates + counts / expected - 1, expected / (1 + own_variance * expected)
        curvature = (scaled.T * precisions) @ scaled + np.eye(len(spreads))
        weights = np.linalg.solve(curvature, (precisions * targets) @ scaled)
        shared = scaled @ weights
        residuals = precisions * (targets - shared)
        step = shared + own_variance * residuals - log_rates
        log_rates += np.minimum(step, _LONGEST_STEP)
        if np.abs(step).max(initial=0) < _CLOSE:
            break
    fit = counts @ log_rates - usual @ np.exp(log_rates)
    penalty = weights @ weights + own_variance * residuals @ residuals
    volume = np.linalg.slogdet(curvature)[1] + np.log1p(own_variance * expected).sum()
    return Rates(
        weights * spreads,
        np.linalg.inv(curvature) * np.outer(spreads, spreads),
        own_variance * residuals,
        own_variance / (1 + own_variance * expected),
        float(fit - (penalty + volume) / 2),
    )
