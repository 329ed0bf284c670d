"""Array types, and small operations that many steps use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from intently.core.machine import on_cores

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_BLOCK = 1 << 16


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one. A zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-12)[..., None]
    return scaled


def positions_of(values: Ints, ascending: Ints) -> Ints:
    """Where in an ascending array each of the values lies. Values that it lacks are left out."""
    at, is_found = looked_up(values, ascending)
    return at[is_found]


def looked_up(values: Ints, ascending: Ints) -> tuple[Ints, Mask]:
    """Where in an ascending array each of the values would lie, and whether it does."""
    at = np.searchsorted(ascending, values)
    return at, ascending.take(at, mode="clip") == values if len(ascending) else np.zeros(len(at), bool)


def taken(values: NDArray[Any], at: Ints) -> NDArray[Any]:
    """`values[at]` for very many positions that are known to be right, a block at a time on each core."""
    found = np.empty(len(at), values.dtype)

    def take(block: slice) -> None:
        values.take(at[block], out=found[block], mode="clip")

    on_cores(take, len(at), _BLOCK)
    return found


def distinct(*parts: Ints) -> Ints:
    """Their values once each, in order. For some thousands, it is far quicker than `np.unique`."""
    values = np.sort(np.concatenate(parts))
    return np.append(values[:1], values[1:][values[1:] != values[:-1]])


def positions_among(values: Ints, unlike: Ints) -> Ints:
    """Where in an array of unlike values, which is not empty, each of the values lies, or -1."""
    order = np.argsort(unlike)
    at = order[np.searchsorted(unlike[order], values).clip(max=len(unlike) - 1)]
    return np.where(unlike[at] == values, at, -1)


def is_among(values: Ints, wanted: Ints) -> Mask:
    """As `np.isin`, but without sorting many values: their lowest bits rule most of them out."""
    may_be = np.zeros(1 << 16, bool)
    may_be[wanted & 0xFFFF] = True
    found: Mask = may_be.take(values & 0xFFFF)
    found[found] = np.isin(values[found], wanted)
    return found


def in_proportion(weights: Floats, most: int = 2000) -> Ints:
    """Positions, each as often as its weight says, or in that proportion. Weights of 1 give each once."""
    total = float(weights.sum())
    count = min(round(total), max(most, int(np.count_nonzero(weights))))
    return np.searchsorted(weights.cumsum(dtype=float), (np.arange(count) + 0.5) * total / max(count, 1))


def evenly(values: Ints, most: int) -> Ints:
    """All the values, or `most` evenly spaced ones, starting with the first."""
    return values if len(values) <= most else values[np.arange(most) * len(values) // most]


def firsts_of(values: Ints) -> Ints:
    """The position of each value's first occurrence, in ascending order."""
    return np.sort(np.unique(values, return_index=True)[1])


def highest(values: Floats, count: int) -> Ints:
    """The positions of the `count` highest values along the last axis, in no order."""
    count = min(count, values.shape[-1])
    return np.argpartition(values, -count)[..., values.shape[-1] - count :]


def few_highest(values: Floats, count: int) -> tuple[Ints, Floats]:
    """Where each row's highest values are, and those. It beats a partition, but spoils `values`."""
    shape, rows = (len(values), min(count, values.shape[1])), np.arange(len(values))
    at, found = np.empty(shape, np.int64), np.empty(shape, values.dtype)
    for turn in range(shape[1]):
        at[:, turn] = best = values.argmax(axis=1)
        found[:, turn], values[rows, best] = values[rows, best], -np.inf
    return at, found


def best_first(values: Floats, count: int) -> Ints:
    """The positions of the `count` highest values, highest first."""
    best = np.sort(highest(values, count))
    return best[np.argsort(-values[best], kind="stable")]


def sigmoid(log_odds: Floats | float) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh(np.divide(log_odds, 2))
    return chances


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True, initial=-np.inf))
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares


def neighbours(points: Floats, count: int) -> tuple[Ints, Floats]:
    """For each point, the others with which it has the highest inner products, and those products."""
    products = points @ points.T
    np.fill_diagonal(products, -np.inf)
    return few_highest(products, min(count, max(len(points) - 1, 0)))
