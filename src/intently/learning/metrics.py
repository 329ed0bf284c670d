"""Learning a weight for each dimension from triplets: the first point is nearer the second than the third."""

import numpy as np

from intently.core.arrays import Floats, Ints, best_first
from intently.learning.threads import one_thread

_DIMENSIONS_AT_ONCE, _SLACK = 25, 1e-3
_MOST_STEPS = 100


def gains_of(points: Floats, triplets: Ints) -> Floats:
    """For each triplet, by how much each dimension puts the third farther than the second, in squares."""
    first, near, far = points[triplets.T]
    gains: Floats = (first - far) ** 2 - (first - near) ** 2
    return gains


def sparse_weights(gains: Floats, strength: float) -> Floats:
    """The w ≥ 0 that minimises Σw + strength · mean(max(0, 1 − gains·w)): a linear program.

    Few weights end above 0, so its dual is solved for a few dimensions, and those that it violates are added.
    """
    from scipy.optimize import linprog

    most, weights = strength / len(gains), np.zeros(gains.shape[1])
    prices, is_used = np.full(len(gains), most), np.zeros(gains.shape[1], bool)
    while (excess := np.where(is_used, 0, prices @ gains - 1 - _SLACK)).max() > 0:
        worst = best_first(excess, _DIMENSIONS_AT_ONCE)
        is_used[worst[excess[worst] > 0]] = True
        rows = gains[:, is_used].T
        solved = linprog(
            -np.ones(len(gains)), rows, np.ones(len(rows)), bounds=(0, most), options={"presolve": False}
        )
        prices, weights[is_used] = solved.x, -solved.ineqlin.marginals
    return weights.clip(0)


def weights_near_one(gains: Floats) -> Floats:
    """The w ≥ 0 that minimises ½‖w − 1‖² + Σ max(0, 1 − gains·w), by way of its dual."""
    from scipy.optimize import Bounds, minimize

    def weights_at(prices: Floats) -> Floats:
        return np.maximum(1 + prices.astype(gains.dtype) @ gains, 0)

    def cost(prices: Floats) -> tuple[float, Floats]:
        weights = weights_at(prices)
        return float(np.sum(weights.astype(float) ** 2) / 2 - prices.sum()), gains @ weights - 1

    with one_thread():
        start, limits = np.zeros(len(gains)), {"maxfun": _MOST_STEPS}
        return weights_at(minimize(cost, start, jac=True, bounds=Bounds(0, 1), options=limits).x)
