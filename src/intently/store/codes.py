"""One bit for each dimension of each vector, from which all of a query's products are estimated at once.

The estimate is RaBitQ's (Gao and Long, 2024). As they come, such codes lose text queries, whose directions
are not those in which pictures differ. So pictures are half whitened before the random rotation, and queries
stretched to match, which leaves the products as they were.
"""

from pathlib import Path

import numpy as np

from intently.core.arrays import Floats, Ints, evenly
from intently.store.mapped import Mapped, write_mapped

_FITTED_ON = 20_000
_SHRINKAGE = 0.1  # of the mean variance, added to each, so that pictures of a new kind are coded well too
_PLANES, _STEP = 4, 0.335  # bits of each of a query's values, and their best step for a normal distribution
_BLOCK = 1 << 15  # rows at a time, so that what is computed for them stays in the processor's cache


class Codes:
    """They have room for twice the vectors that they began with, and are then fitted again."""

    def __init__(self, path: Path) -> None:
        self.name, self._file = path.name, Mapped(path)
        self._mean, self._coding, self._asking, self._bits, self._scales = self._file.arrays.values()
        self.room = len(self._bits)

    @classmethod
    def fitted(cls, path: Path, vectors: Floats, used: Ints) -> "Codes":
        sample, width = vectors[evenly(used, _FITTED_ON)], vectors.shape[1]
        variances, axes = np.linalg.eigh(np.cov(sample, rowvar=False))
        stretch = (variances.clip(0) + _SHRINKAGE * variances.mean() + 1e-9) ** 0.25
        rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width))).Q
        arrays = {
            "mean": sample.mean(axis=0),
            "coding": (axes / stretch @ rotation).astype(np.float32),
            "asking": (axes * stretch @ rotation).astype(np.float32),
            "bits": np.zeros((0, -(-width // 8)), np.uint8),
            "scales": np.zeros(0, np.float32),
        }
        write_mapped(path, None, arrays, dict.fromkeys(["bits", "scales"], 2 * len(vectors)))
        cls(path).put(vectors, used)
        return cls(path)

    def put(self, vectors: Floats, slots: Ints) -> None:
        """Code these slots' vectors. A wiped one leaves nothing."""
        for start in range(0, len(slots), _BLOCK // 8):
            given = vectors[batch := slots[start : start + _BLOCK // 8]]
            turned = (given - self._mean) @ self._coding * given.any(axis=1, keepdims=True)
            scales = np.vecdot(turned, turned) / np.maximum(np.abs(turned).sum(axis=1), 1e-12)
            self._file.put(batch, bits=np.packbits(turned > 0, axis=1), scales=scales)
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
        found, level = np.empty(count, np.float32), float(vector @ self._mean)
        for start in range(0, count, _BLOCK):
            block = slice(start, min(start + _BLOCK, count))
            distances = np.asarray(numkong.hammings_packed(self._bits[block], planes)).view(np.int32)
            found[block] = (most - distances.astype(np.float32) @ weights) * self._scales[block] + level
        return found
