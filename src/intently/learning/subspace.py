"""Linear maps that are fitted to a set of points."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from intently.core.arrays import Floats, neighbours, unit

_LEADING = 10  # the axes whose mean variance sets the scale of a regulariser


@dataclass(frozen=True, slots=True)
class Projection:
    centre: Floats
    matrix: Floats

    def __call__(self, points: Floats) -> Floats:
        return unit((points - self.centre) @ self.matrix)


def principal_axes(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """The leading axes as columns, and their variances, by subspace iteration (Halko et al., 2011)."""
    basis = _random_basis(centred.shape[1], count)[:, : min(centred.shape)]
    basis = np.linalg.qr(centred.T @ (centred @ (centred.T @ (centred @ basis)))).Q
    along = centred @ basis
    variances, turn = np.linalg.eigh(along.T @ along / len(centred))
    return basis @ turn[:, ::-1], variances[::-1].clip(0)


@cache
def _random_basis(dimensions: int, count: int) -> Floats:
    return np.random.default_rng(0).standard_normal((dimensions, count), np.float32)


def whitening(points: Floats, count: int, power: float = 0.0, damping: float = 1.0) -> Projection:
    """Keep `count` axes, and shrink the widest. With a `power` of 0.5 and no `damping`, all end up alike."""
    centre = points.mean(axis=0)
    axes, variances = principal_axes(points - centre, count)
    # Points that differ only by rounding must not be told apart.
    is_real = variances > 1e-10 * max(float(centre @ centre), 1e-12)
    return Projection(centre, axes * is_real * _evening(variances, damping) ** power)


def steadying(points: Floats, count: int, damping: float) -> Projection:
    """Shrink the directions in which neighbours differ: those are more often pose or light than kind."""
    nearest, _ = neighbours(points, count)
    steps = (points[:, None] - points[nearest]).reshape(-1, points.shape[1])
    variances, axes = np.linalg.eigh(steps.T @ steps)
    return Projection(
        np.zeros_like(points[0]), axes[:, ::-1] * _evening(variances[::-1].clip(0), damping) ** 0.5
    )


def _evening(falling: Floats, damping: float) -> Floats:
    scale = max(float(falling[:_LEADING].mean()), 1e-20)
    evening: Floats = 1 / (falling / scale + damping)
    return evening
