"""Weights from pairs, each given as the better one's features less the worse one's."""

import numpy as np

from intently.core.arrays import Floats

_PENALTY = 1e-3  # or pairs that one feature tells apart would drive its weight to infinity
_LARGEST_EXPONENT = 50


def boosted(differences: Floats) -> Floats:
    """The weights, none below 0, that minimise RankBoost's exponential loss."""
    from scipy.optimize import minimize

    def cost(weights: Floats) -> tuple[float, Floats]:
        losses = np.exp(np.minimum(-differences @ weights, _LARGEST_EXPONENT)) / len(differences)
        return losses.sum() + _PENALTY * weights @ weights / 2, _PENALTY * weights - losses @ differences

    count = differences.shape[1]
    found: Floats = minimize(cost, np.zeros(count), jac=True, method="L-BFGS-B", bounds=[(0, None)] * count).x
    return found
