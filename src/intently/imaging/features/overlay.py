"""Laying one thumbnail over another, to tell whether they show the same picture.

A pair's *cuts* say how much is cropped at the top, bottom, left and right, in hundredths of a side: from
the first picture if positive, and from the second if negative. They are found by Gauss-Newton steps on ever
finer grids (the Lucas-Kanade method). All pairs take each step together.
"""

from functools import cache

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.imaging.features.thumbnail import chroma_of, luma_of

_MOST_CUT = 17
_MARGIN = 0.055  # left out on each side, since resizing treats a picture's border differently
_BLUR = 0.6  # in cells of a grid

# Each step's grid, and how much of the contrast may be left unexplained for a pair to go on.
_STEPS = ((6, 0.3), (8, 0.08))
_LUMA_GRID, _CHROMA_GRID = 16, 7

# Differences are in levels of 255, and slopes in levels from one cell to the next.
_LEAST_SLOPE = 0.5
_NOISE = 0.15
_SHARE_OF_SLOPE, _SHARE_OF_TEXTURE = 0.11, 0.2
_MOST_OVER_TYPICAL = 13
_CHROMA_NOISE, _CHROMA_SHARE_OF_SLOPE = 2.5, 0.3

OUTLINE_LENGTH = 2 * 7 * 6 + 2 * 3 * 3


def outlines(thumbnails: Floats) -> Floats:
    """Coarse edges and colours, which change little under a light crop: a copy's lie within about 1."""
    luma, chroma = _whole(luma_of(thumbnails), 7), _whole(chroma_of(thumbnails), 3)
    edges = np.hstack([_flat(np.diff(luma, axis=axis)) for axis in (-1, -2)])
    return np.hstack([edges / (1 + np.linalg.norm(edges, axis=1, keepdims=True)), _flat(chroma - 128) / 32])


def are_copies(first: Floats, second: Floats) -> Mask:
    """For each pair of thumbnails, whether they differ only by size, compression and light crops."""
    verdicts, pairs = np.zeros(len(first), bool), np.arange(len(first))
    lumas = np.stack([luma_of(first), luma_of(second)])
    cuts: Ints = np.zeros((len(first), 4), np.int64)
    for grid, most_unexplained in _STEPS:
        cuts, picture, difference = _aligned(lumas, cuts, grid)
        fits = _flat(difference).std(axis=1) < most_unexplained * _flat(picture).std(axis=1)
        if not fits.any():
            return verdicts
        pairs, lumas, cuts = pairs[fits], lumas[:, fits], cuts[fits]
    cuts, picture, difference = _aligned(lumas, cuts, _LUMA_GRID)
    if (fits := _same_shapes(picture, difference)).any():
        chromas = np.stack([chroma_of(side[pairs[fits]]) for side in (first, second)])
        verdicts[pairs[fits]] = _same_colours(chromas, cuts[fits])
    return verdicts


def _same_shapes(picture: Floats, difference: Floats) -> Mask:
    slopes, errors = _flat(_slopes(picture)), _flat(np.abs(difference))
    slope, worst = np.sqrt(np.mean(slopes**2, axis=1)), errors.max(axis=1)
    # What a picture has even in its calmer parts. Two products on white have none, and get little leeway.
    texture = np.sort(slopes, axis=1)[:, slopes.shape[1] // 4]
    is_small = worst < _NOISE + _SHARE_OF_SLOPE * slope + _SHARE_OF_TEXTURE * texture
    # Resizing and compression leave errors wherever there is detail. One that stands alone is an edit.
    typical = np.exp(np.average(np.log(errors + 1e-3), axis=1, weights=slopes + 1e-6))
    is_spread = worst < _NOISE + _MOST_OVER_TYPICAL * typical
    same: Mask = (slope > _LEAST_SLOPE) & is_small & is_spread
    return same


def _same_colours(chromas: Floats, cuts: Ints) -> Mask:
    first, second = _cropped(chromas, cuts, _CHROMA_GRID)[..., :_CHROMA_GRID, :_CHROMA_GRID]
    allowed = _CHROMA_NOISE + _CHROMA_SHARE_OF_SLOPE * _slopes((first + second) / 2)
    same: Mask = _flat(np.abs(first - second) - allowed).max(axis=1) < 0
    return same


def _aligned(lumas: Floats, cuts: Ints, grid: int) -> tuple[Ints, Floats, Floats]:
    """One step: better cuts, the pair's mean picture, and the difference that the cuts do not explain."""
    first, second = _cropped(lumas, cuts, grid)
    value, start, end = (slice(part * grid, (part + 1) * grid) for part in range(3))
    mean, difference = (first + second) / 2, first[..., value, value] - second[..., value, value]
    sides = ((start, value), (end, value), (value, start), (value, end))
    changes = np.stack([_flat(mean[..., rows, columns]) for rows, columns in sides], axis=1)
    normal = changes @ changes.mT
    # Damping keeps a step short along a side whose cut changes nothing, as with stripes.
    normal += np.eye(4, dtype=np.float32) * (1e-4 * normal.max(axis=(1, 2), keepdims=True) + 1e-6)
    step = -np.linalg.solve(normal, changes @ _flat(difference)[..., None])[..., 0]
    moved = np.clip(cuts + step, -_MOST_CUT, _MOST_CUT)
    explained = ((moved - cuts).astype(np.float32)[:, None] @ changes).reshape(difference.shape)
    return np.rint(moved).astype(np.int64), mean[..., value, value], difference + explained


def _cropped(planes: Floats, cuts: Ints, grid: int) -> Floats:
    """Both sides of each pair, cut and sampled by `_samplers` along the rows and along the columns."""
    samplers, own = _samplers(planes.shape[-1], grid), np.maximum([cuts, -cuts], 0)[:, :, None]
    top, bottom, left, right = own.transpose(3, 0, 1, 2)
    sampled: Floats = samplers[top, bottom] @ planes @ samplers[left, right].mT
    return sampled


def _whole(planes: Floats, grid: int) -> Floats:
    sampler = _sampler(planes.shape[-1], grid, 1)[0, 0]
    sampled: Floats = sampler @ planes @ sampler.T
    return sampled


@cache
def _samplers(side: int, grid: int) -> Floats:
    """By two cuts: the sampler, over how it changes with the first cut, over how it does with the second."""
    sampler = _sampler(side, grid, _MOST_CUT + 2)
    here = sampler[:-1, :-1]
    return np.concatenate([here, sampler[1:, :-1] - here, sampler[:-1, 1:] - here], axis=2)


@cache
def _sampler(side: int, grid: int, cut_count: int) -> Floats:
    """By the cuts at both ends of a line of pixels, a matrix that takes blurred samples of what is left."""
    fine, waves = _centres(100), np.pi * np.arange(side)
    to_fine = np.cos(np.outer(fine, waves)) @ np.linalg.inv(np.cos(np.outer(_centres(side), waves)))
    end = np.arange(cut_count, dtype=np.float32)[:, None, None] / 100
    start = end[:, None]
    along = (fine - start) / (1 - start - end)
    cells_away = ((along - _MARGIN) / (1 - 2 * _MARGIN) - _centres(grid)[:, None]) * grid
    weights = np.exp(-np.minimum((cells_away / _BLUR) ** 2 / 2, 30)) * ((along > 0) & (along < 1))
    sampler: Floats = weights / weights.sum(axis=-1, keepdims=True) @ to_fine.astype(np.float32)
    return sampler


def _centres(count: int) -> Floats:
    return (np.arange(count, dtype=np.float32) + 0.5) / count


def _slopes(planes: Floats) -> Floats:
    slopes: Floats = np.hypot(*np.gradient(planes, axis=(-1, -2)))
    return slopes


def _flat(planes: Floats) -> Floats:
    return planes.reshape(len(planes), -1)
