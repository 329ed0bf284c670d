"""Graphs of nearest neighbours, and diffusion on them."""

from collections.abc import Callable

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, evenly, few_highest, neighbours, unit

_ONE_SIDED = 0.2  # the weight of an edge that only one of its ends chose
_ONWARD = 0.95  # the chance that a walk goes on
_SMALL = 128
_WIDTH_SAMPLE = 200
_NEIGHBOURS = 10


def diffusion_rows(points: Floats, count: int) -> Floats:
    """For each point, where walks from it spend their time, as a unit vector (Zhou et al., 2003)."""
    nearest, cosines = neighbours(points, count)
    chosen = np.zeros((len(points), len(points)), np.float32)
    np.put_along_axis(chosen, nearest, cosines.clip(1e-3) ** 2, axis=1)
    edges = _ONE_SIDED * np.maximum(chosen, chosen.T) + (1 - _ONE_SIDED) * np.minimum(chosen, chosen.T)
    scale = np.maximum(edges.sum(axis=1), 1e-12) ** -0.5
    edges *= -_ONWARD * scale
    edges *= scale[:, None]
    np.fill_diagonal(edges, 1)
    # The floor keeps out numbers so small that processors are slow on them.
    return unit(np.sqrt(_inverse(edges).clip(1e-12)))


def _inverse(matrix: Floats) -> Floats:
    """Invert a positive definite matrix by blocks. NumPy's own inverse works in float64, and is slow."""
    if len(matrix) <= _SMALL:
        return np.linalg.inv(matrix + np.float32(1e-9))
    half = len(matrix) // 2
    upper, side = _inverse(matrix[:half, :half]), matrix[:half, half:]
    reach = upper @ side
    lower = _inverse(matrix[half:, half:] - side.T @ reach)
    corner = -reach @ lower
    return np.block([[upper - corner @ reach.T, corner], [corner.T, lower]])


def kernel(typical: Floats, scale: float = 1.0) -> Callable[[Floats, Floats], Floats]:
    """The Gaussian kernel whose width is `scale` times the median distance between these points."""
    sample = typical[evenly(np.arange(len(typical)), _WIDTH_SAMPLE)]
    squares = squared_distances(sample, sample)[np.triu_indices(len(sample), 1)]
    width = scale**2 * max(2 * float(np.median(squares)) if len(squares) else 1, 1e-4)
    return lambda points, others: np.exp(-squared_distances(points, others) / width)


def squared_distances(points: Floats, others: Floats) -> Floats:
    squares: Floats = (
        np.vecdot(points, points)[:, None] + np.vecdot(others, others) - 2 * points @ others.T
    ).clip(0)
    return squares


def nearest_to_each(points: Floats, count: int = _NEIGHBOURS) -> Ints:
    """Each point's nearest others by Euclidean distance, nearest first."""
    closeness = -squared_distances(points, points)
    np.fill_diagonal(closeness, -np.inf)
    return few_highest(closeness, min(count, len(points) - 1))[0]


def affinities(points: Floats) -> Floats:
    """The kernel between points of which one is among the other's ten nearest, and 0 elsewhere."""
    return _edges(points, nearest_to_each(points), True)


def _edges(points: Floats, nearest: Ints, is_chosen: Mask | bool) -> Floats:
    """The kernel between points of which either has chosen the other."""
    is_edge = np.zeros((len(points), len(points)), bool)
    np.put_along_axis(is_edge, nearest, is_chosen, axis=1)
    edges: Floats = kernel(points)(points, points) * (is_edge | is_edge.T)
    return edges


def laplacian(edges: Floats) -> Floats:
    differences: Floats = np.diag(edges.sum(axis=1)) - edges
    return differences


def transitions(points: Floats, count: int) -> Floats:
    """Each row shares out 1 among a point's neighbours, by the kernel. A point at the origin has none."""
    nearest, cosines = neighbours(points, count)
    edges = _edges(points, nearest, cosines > 0)
    shares: Floats = edges / np.maximum(edges.sum(axis=1, keepdims=True), 1e-12)
    return shares
