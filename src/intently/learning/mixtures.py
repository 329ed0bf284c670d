"""Mixtures of Gaussians with diagonal covariances."""

import numpy as np

from intently.core.arrays import Floats, softmax
from intently.learning.graphs import squared_distances

_ROUNDS = 20


def mixture_likelihoods(points: Floats, new: Floats, count: int, least_variance: float) -> Floats:
    """Each new point's log-likelihood, under Gaussians that EM fits from seeds far apart."""
    means = points[:1]
    while len(means) < min(count, len(points)):
        means = np.vstack([means, points[squared_distances(points, means).min(axis=1).argmax()]])
    shares = np.eye(len(means))[squared_distances(points, means).argmin(axis=1)]
    for _ in range(_ROUNDS):
        sizes = shares.sum(axis=0)[:, None] + 1e-9
        means = shares.T @ points / sizes
        variances = np.maximum(shares.T @ points**2 / sizes - means**2, least_variance)
        fitted = (sizes[:, 0] / len(points), means, variances)
        shares = softmax(_by_component(points, *fitted))
    likelihoods: Floats = np.logaddexp.reduce(_by_component(new, *fitted), axis=1)
    return likelihoods


def _by_component(points: Floats, weights: Floats, means: Floats, variances: Floats) -> Floats:
    costs = (points[:, None] - means) ** 2 / variances + np.log(2 * np.pi * variances)
    logarithms: Floats = np.log(weights) - costs.sum(axis=2) / 2
    return logarithms
