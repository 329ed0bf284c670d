"""Running a short text on some of its positions, and inferring the keys and values of the rest.

A text is padded to a fixed length, and the padding cannot be dropped: the first layer moves the text's
meaning into some of it. But which positions receive it depends mostly on the text's length, and the others
vary little or with those. So for each length scripts/calibrate.py chooses the positions to keep, and fits
the others as mixtures of them plus a constant.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Floats
from intently.encoding.graphs.graph import Value, ints
from intently.encoding.graphs.layers import Layers

FILE = "skipping.npz"


@dataclass(frozen=True, slots=True)
class Plans:
    """For texts of one token, two and so on: a layer's normed input is about `mixtures @ it + constants`."""

    kept: NDArray[np.bool_]  # lengths by positions
    mixtures: Floats  # lengths by layers after the first by positions by positions; zero unless kept
    constants: Floats  # lengths by layers after the first by positions by channels

    @classmethod
    def read(cls, path: Path) -> "Plans":
        with np.load(path) as stored:
            constants = stored["levels"] * stored["steps"]
            return cls(stored["kept"], stored["mixtures"].astype(np.float32), constants)

    def write(self, path: Path, steps: Floats) -> None:
        """Round each position's constants to its own step, so that they compress."""
        levels = np.rint(self.constants / steps).astype(np.int16)
        mixtures = self.mixtures.astype(np.float16)
        np.savez_compressed(path, kept=self.kept, mixtures=mixtures, levels=levels, steps=steps)


class Skipping:
    """Adds to a graph the plan for the length of its text. A text that has no plan keeps every position."""

    def __init__(self, layers: Layers, plans: Plans, rows: Value) -> None:
        self._layers, self._plans = layers, plans
        op, (lengths, positions) = layers.graph.op, plans.kept.shape
        differences = op("Abs", op("Sub", rows, op("Gather", rows, ints(-1))))
        is_text = op("Sign", op("ReduceMax", differences, ints(1), keepdims=0))
        # The end mark is the last row that differs from the padding, so its position is the length.
        length = op("ArgMax", is_text, select_last_index=1, keepdims=0)
        plan_by_length = np.zeros(positions, np.int64)
        plan_by_length[1 : lengths + 1] = range(1, lengths + 1)
        self._plan = op("Gather", plan_by_length, length)
        self._kept = self._planned(plans.kept, otherwise=np.ones(positions, bool))

    def keep(self, x: Value, axis: int = 0) -> Value:
        return self._layers.graph.op("Compress", x, self._kept, axis=axis)

    def infer(self, keys: Value, values: Value, layer: int) -> list[Value]:
        """Return the keys and values of all positions, from those of the kept ones."""
        mixtures, constants = self._plans.mixtures[:, layer - 1], self._plans.constants[:, layer - 1]
        mixture = self.keep(self._planned(mixtures, otherwise=np.eye(mixtures.shape[-1])), axis=1)
        inferred = []
        for part, known in (("k", keys), ("v", values)):
            weight, bias = self._layers.affine(f"encoder.layers.{layer}.self_attn.{part}_proj")
            # The mixture brings a share of the bias with it.
            offsets = constants @ weight + (1 - mixtures.sum(axis=-1, keepdims=True)) * bias
            offset = self._planned(offsets, otherwise=np.zeros_like(offsets[0]))
            inferred.append(self._layers.graph.op("Gemm", mixture, known, offset))
        return inferred

    def _planned(self, by_length: NDArray[np.generic], otherwise: NDArray[np.generic]) -> Value:
        table = np.concatenate([otherwise[None], by_length], dtype=by_length.dtype)
        return self._layers.graph.op("Gather", table, self._plan)
