"""M15's solver: scores that keep an order, and that look-alikes share (Tian et al., 2011)."""

import numpy as np

from intently.core.arrays import Floats
from intently.learning.graphs import affinities, kernel, laplacian, nearest_to_each

FIDELITY = 0.1  # a larger one stays closer to the order

_RIDGE = 1.0


def rescored(regulariser: Floats, fidelity: float = FIDELITY) -> Floats:
    """Minimise rᵀRr + c Σ(1 − (rᵢ − rⱼ)/(j − i))² for points that come best first. The last scores 0."""
    ranks = np.arange(len(regulariser), dtype=float)
    gaps = ranks - ranks[:, None]
    closeness = np.divide(1, gaps, out=gaps, where=gaps != 0)
    system = regulariser + fidelity * laplacian(closeness**2)
    return np.append(np.linalg.solve(system[:-1, :-1], fidelity * closeness.sum(axis=1)[:-1]), 0)


def plain(points: Floats) -> Floats:
    """Neighbours should score alike."""
    return laplacian(affinities(points))


def normalised(points: Floats) -> Floats:
    """The same, after each score is divided by the root of its point's degree."""
    edges = affinities(points)
    scale = np.maximum(edges.sum(axis=1), 1e-12) ** -0.5
    regulariser: Floats = laplacian(edges) * scale * scale[:, None]
    return regulariser


def local(points: Floats) -> Floats:
    """Each score should be what kernel ridge regression predicts from its neighbours' scores."""
    nearest, alike = nearest_to_each(points), kernel(points)(points, points)
    among = alike[nearest[:, :, None], nearest[:, None, :]] + _RIDGE * np.eye(nearest.shape[1])
    weights = np.linalg.solve(among, np.take_along_axis(alike, nearest, axis=1)[..., None])[..., 0]
    errors = np.eye(len(points), dtype=np.float32)
    np.put_along_axis(errors, nearest, -weights, axis=1)
    return errors.T @ errors


REGULARISERS = {"laplacian": plain, "normalised": normalised, "local": local}
