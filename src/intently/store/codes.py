"""One bit for each dimension of each vector, from which all of a query's products are estimated at once.

The estimate is RaBitQ's (Gao and Long, 2024), of what a vector adds to the nearest of some centres. As they
come, such codes lose text queries, whose directions are not those in which pictures differ. So before the
random rotation pictures are half whitened, the direction that all texts share is given more of the bits, and
queries are changed to match, which leaves the products as they were.
"""

from pathlib import Path

import numpy as np

from intently.core.arrays import Floats, Ints, evenly, unit
from intently.store.mapped import Mapped, write_mapped

_FITTED_ON = 20_000
_CENTRES, _ROUNDS = 256, 5
_SHRINKAGE = 0.02  # of the mean variance, added to each, so that pictures of a new kind are coded well too
_TEXT_STRETCH = 30.0  # a text has about this many times as much of the shared direction as of any other
_PLANES, _STEP = 4, 0.335  # bits of each of a query's values, and their best step for a normal distribution
_BLOCK = 1 << 15  # rows at a time, so that what is computed for them stays in the processor's cache


class Codes:
    """They have room for twice the vectors that they began with, and are then fitted again."""

    def __init__(self, path: Path) -> None:
        self.name, self._file = path.name, Mapped(path)
        self._centres, self._coding, self._asking, self._bits, self._scales, self._cells = (
            self._file.arrays.values()
        )
        self.room = len(self._bits)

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
        fixed = {"centres": centres, "coding": coding, "asking": np.linalg.inv(coding).T}
        by_slot = {
            "bits": np.zeros((0, -(-width // 8)), np.uint8),
            "scales": np.zeros(0, np.float32),
            "cells": np.zeros(0, np.uint8),
        }
        arrays = {name: each.astype(np.float32) for name, each in fixed.items()} | by_slot
        write_mapped(path, None, arrays, dict.fromkeys(by_slot, 2 * len(vectors)))
        cls(path).put(vectors, used)
        return cls(path)

    def put(self, vectors: Floats, slots: Ints) -> None:
        """Code these slots' vectors. A wiped one leaves nothing."""
        for start in range(0, len(slots), _BLOCK // 8):
            given = vectors[batch := slots[start : start + _BLOCK // 8]]
            cells = _nearest(given, self._centres)
            turned = (given - self._centres[cells]) @ self._coding * given.any(axis=1, keepdims=True)
            scales = np.vecdot(turned, turned) / np.maximum(np.abs(turned).sum(axis=1), 1e-12)
            self._file.put(batch, bits=np.packbits(turned > 0, axis=1), scales=scales, cells=cells)
        self._file.flush()

    def products(self, vector: Floats, count: int) -> Floats:
        """About the vector's product with each of the first `count` slots."""
        import numkong

        turned, worths = vector @ self._asking, 2 ** np.arange(_PLANES)
        step = _STEP * max(float(np.linalg.norm(turned)) / len(turned) ** 0.5, 1e-12)
        levels = np.floor(turned / step + worths[-1]).clip(0, worths.sum()).astype(np.int64)
        planes = numkong.hammings_pack(np.packbits(levels & worths[:, None], axis=1))
        # A plane's product with a code is their length, less twice the number of bits in which they differ.
        weights, most = (step * worths).astype(np.float32), float(step * worths.sum() * len(turned) / 2)
        found, by_cell = np.empty(count, np.float32), (self._centres @ vector).astype(np.float32)
        for start in range(0, count, _BLOCK):
            block = slice(start, min(start + _BLOCK, count))
            distances = np.asarray(numkong.hammings_packed(self._bits[block], planes)).view(np.int32)
            own = (most - distances.astype(np.float32) @ weights) * self._scales[block]
            np.add(own, by_cell.take(self._cells[block]), out=found[block])
        return found


def _centres_of(sample: Floats) -> Floats:
    """A few rounds of k-means."""
    centres = sample[evenly(np.arange(len(sample)), _CENTRES)]
    for _ in range(_ROUNDS):
        cells = _nearest(sample, centres)
        centres = np.array([sample[cells == cell].mean(axis=0) for cell in np.unique(cells)])
    return centres


def _nearest(vectors: Floats, centres: Floats) -> Ints:
    cells: Ints = (vectors @ centres.T - np.vecdot(centres, centres) / 2).argmax(axis=1)
    return cells
