"""One bit for each dimension of each vector, from which all of a query's products are estimated at once.

The estimate is RaBitQ's (Gao and Long, 2024), of what a vector adds to the nearest of some centres. As they
come, such codes lose text queries, whose directions are not those in which pictures differ. So before the
random rotation pictures are half whitened, the direction that all texts share is given more of the bits, and
queries are changed to match, which leaves the products as they were.
"""

from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Floats, Ints, Mask, evenly, unit
from intently.core.machine import on_cores
from intently.store.derived.mapped import Arrays, Mapped, write_mapped

_FITTED_ON = 20_000
_CENTRES, _ROUNDS = 256, 5
_FEWEST_IN_A_CELL = 3  # a centre of one picture would keep its vector after its removal
_SHRINKAGE = 0.02  # of the mean variance, added to each, so that pictures of a new kind are coded well too
_TEXT_STRETCH = 30.0  # a text has about this many times as much of the shared direction as of any other
_PLANES, _STEP = 3, 0.586  # bits of each of a query's values, and their best step for a normal distribution
_PIECE = 64  # bytes
_BLOCK = 1 << 16  # rows at a time, so that what is computed for them stays in the processor's cache


class Codes:
    """They have room for twice the vectors that they began with, and are then fitted again."""

    def __init__(self, path: Path) -> None:
        self.name, self._file = path.name, Mapped(path)
        self._centres, self._coding, self._asking, self._scales, self._cells, *self._bits = (
            self._file.arrays.values()
        )
        self.room = len(self._scales)

    @classmethod
    def fitted(cls, path: Path, vectors: Floats, used: Ints, average_text: Floats) -> "Codes":
        sample, width = vectors[evenly(used, _FITTED_ON)], vectors.shape[1]
        centres = _centres_of(sample)
        spread = np.cov(sample - centres[_nearest(sample, centres)], rowvar=False)
        spread += (_SHRINKAGE * spread.trace() / width + 1e-9) * np.eye(width)
        for_texts = np.eye(width) + _TEXT_STRETCH * np.outer(unit(average_text), unit(average_text))
        variances, axes = np.linalg.eigh(for_texts @ spread @ for_texts)
        rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width))).Q
        coding = for_texts @ (axes / variances**0.25) @ rotation
        fixed = {"centres": centres, "coding": coding, "asking": np.linalg.inv(coding)}
        by_slot = _rows(np.zeros((0, width), np.float32), used[:0])
        arrays = {name: each.astype(np.float32) for name, each in fixed.items()} | by_slot
        write_mapped(path, None, arrays, dict.fromkeys(by_slot, 2 * len(vectors)))
        cls(path).put(vectors, used)
        return cls(path)

    def put(self, vectors: Floats, slots: Ints) -> None:
        """Code these slots' vectors. A wiped one leaves nothing."""
        for start in range(0, len(slots), _BLOCK // 16):
            given = vectors[batch := slots[start : start + _BLOCK // 16]]
            cells = _nearest(given, self._centres)
            turned = (given - self._centres[cells]) @ self._coding * given.any(axis=1, keepdims=True)
            self._file.put(batch, **_rows(turned, cells))
        self._file.flush()

    def products(self, vector: Floats, count: int, level: float = 0.0) -> Floats:
        """About the vector's product with each of the first `count` slots, plus a level."""
        faiss: Any = import_module("faiss")  # its stubs leave the plain functions out
        hammings, swig_ptr = faiss.hammings, faiss.swig_ptr

        turned, worths = np.vecdot(self._asking, vector), 2 ** np.arange(_PLANES)
        step = _STEP * max(float(np.linalg.norm(turned)) / len(turned) ** 0.5, 1e-12)
        levels = np.floor(turned / step + worths[-1]).clip(0, worths.sum()).astype(np.int64)
        planes = _packed(levels & worths[:, None] > 0)
        # A plane's product with a code is their length, less twice the number of bits in which they differ.
        # Nothing here calls BLAS, whose threads would spin on the cores that these need.
        most = int(worths.sum()) * len(turned) // 2
        found, by_cell = (
            np.empty(count, np.float32),
            (np.vecdot(self._centres, vector) + level).astype(np.float32),
        )

        def estimate(block: slice) -> None:
            distances = np.empty((len(planes), _PLANES, size := block.stop - block.start), np.int32)
            for own, bits, out in zip(planes, self._bits, distances, strict=True):
                hammings(swig_ptr(own), swig_ptr(bits[block]), _PLANES, size, own.shape[1], swig_ptr(out))
            *lower, total = reduce(lambda one, other: np.add(one, other, out=one), distances)
            for plane in reversed(lower):
                total += total
                total += plane
            added = np.subtract(most, total, out=total).astype(np.float32)
            added *= self._scales[block]
            added *= step
            np.add(added, by_cell.take(self._cells[block], mode="clip"), out=found[block])

        on_cores(estimate, count, _BLOCK)
        return found


def _rows(turned: Floats, cells: Ints) -> Arrays:
    scales = np.vecdot(turned, turned) / np.maximum(np.abs(turned).sum(axis=1), 1e-12)
    pieces = {f"bits{number}": piece for number, piece in enumerate(_packed(turned > 0))}
    return {"scales": scales, "cells": cells.astype(np.int64), **pieces}


def _packed(bits: Mask) -> list[NDArray[np.uint8]]:
    """Each row in pieces of the sizes that faiss is quickest with."""
    whole = np.packbits(np.pad(bits, ((0, 0), (0, -bits.shape[1] % (4 * _PIECE)))), axis=1)
    return [whole[:, start : start + _PIECE].copy() for start in range(0, whole.shape[1], _PIECE)]


def _centres_of(sample: Floats) -> Floats:
    """A few rounds of k-means."""
    centres = sample[evenly(np.arange(len(sample)), _CENTRES)]
    for _ in range(_ROUNDS):
        cells = _nearest(sample, centres)
        crowded = np.flatnonzero(np.bincount(cells) >= _FEWEST_IN_A_CELL)
        centres = np.array([sample[cells == cell].mean(axis=0) for cell in crowded] or [sample.mean(axis=0)])
    return centres


def _nearest(vectors: Floats, centres: Floats) -> Ints:
    cells: Ints = (vectors @ centres.T - np.vecdot(centres, centres) / 2).argmax(axis=1)
    return cells
