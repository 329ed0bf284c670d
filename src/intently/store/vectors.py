"""The vector index: a file of float32 rows, mapped into memory and searched exactly.

Each picture has a slot. The slots of dropped pictures are wiped, and used again.
"""

import os
from pathlib import Path

import numpy as np

from intently.core.arrays import Floats, Ints, unit
from intently.core.batches import batches
from intently.core.query import VECTOR
from intently.store.catalogue import Catalogue

FREE = 0


def read_vectors(path: Path, slots: int, dimensions: int) -> Floats:
    if not slots * dimensions:
        return np.zeros((slots, dimensions), np.float32)
    return np.asarray(np.memmap(path, np.float32, "r", shape=(slots, dimensions)))


def update_vectors(path: Path, slots: Ints, dimensions: int, catalogue: Catalogue, changed: Ints) -> Ints:
    """Bring the file up to date for the `changed` pictures, and return the picture in each slot."""
    stale = np.isin(slots, changed)
    slots = np.where(stale, FREE, slots)
    free = np.flatnonzero(slots == FREE)[::-1].tolist()
    pictures: list[int] = slots.tolist()
    path.touch()
    with path.open("r+b") as file:

        def write(slot: int, vector: Floats) -> None:
            file.seek(slot * 4 * dimensions)
            file.write(vector.tobytes())

        for slot in np.flatnonzero(stale).tolist():
            write(slot, np.zeros(dimensions, np.float32))
        for batch in batches(changed.tolist()):
            present, vectors = catalogue.features(VECTOR, batch)
            for picture, vector in zip(present, unit(vectors), strict=True):
                if not free:
                    free.append(len(pictures))
                    pictures.append(FREE)
                pictures[slot := free.pop()] = picture
                write(slot, vector)
        file.flush()
        os.fsync(file.fileno())
    return np.array(pictures, np.int64)
