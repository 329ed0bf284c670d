"""The vectors: a file of float32 rows, mapped into memory.

Each picture has a slot. The slots of dropped pictures are wiped, and used again.
"""

import os
from pathlib import Path

import numpy as np

from intently.core.arrays import Floats, Ints, is_among, unit
from intently.core.batches import batches
from intently.core.query import VECTOR
from intently.store.catalogue.reader import Catalogue
from intently.store.derived.mapped import write_rows

FREE = 0
_SAMPLED = 4


def read_vectors(path: Path, slots: int, dimensions: int) -> Floats:
    if not slots * dimensions:
        return np.zeros((slots, dimensions), np.float32)
    return np.asarray(np.memmap(path, np.float32, "r", shape=(slots, dimensions)))


def look_sound(vectors: Floats, slots: Ints) -> bool:
    """The file has no header that garbage would spoil, so a few rows are looked at."""
    at = np.linspace(0, len(slots), min(len(slots), _SAMPLED), endpoint=False, dtype=int)
    some = vectors[at[slots[at] != FREE]]
    with np.errstate(all="ignore"):
        return not len(some) or bool((np.abs(np.vecdot(some, some) - 1) < 0.01).any())


def update_vectors(
    path: Path, slots: Ints, dimensions: int, catalogue: Catalogue, changed: Ints
) -> tuple[Ints, Ints]:
    """Update the file for the `changed` pictures. Return each slot's picture, and the slots written."""
    wiped = np.flatnonzero(is_among(slots, changed))
    after, used = np.append(slots, np.full(len(changed), FREE)), 0
    after[wiped] = FREE
    free = np.flatnonzero(after == FREE)
    path.touch()
    with path.open("r+b") as file:
        for batch in batches(wiped.tolist()):
            write_rows(file, np.array(batch), np.zeros((len(batch), dimensions), np.float32))
        for batch in batches(changed.tolist()):
            present, vectors = catalogue.features(VECTOR, batch)
            at, used = free[used : used + len(present)], used + len(present)
            after[at] = present
            write_rows(file, at, unit(vectors))
        file.flush()
        os.fsync(file.fileno())
    return after[: max(len(slots), free[:used].max(initial=-1) + 1)], np.union1d(wiped, free[:used])
