"""Near-copies: pictures that were resized, recompressed or lightly cropped from one original."""

import numpy as np

from intently.core.arrays import Ints, Mask
from intently.core.query import VECTOR
from intently.core.reports import OnProgress
from intently.retrieval.snapshot import Snapshot

NO_COPY = -1
_COPY_COSINE = 0.98


def first_copies(snapshot: Snapshot, ordered: Ints, offset: int) -> Ints:
    """For each candidate from `offset` on, the position of the first one before it that it copies."""
    vectors = snapshot.features(VECTOR, ordered)
    is_copy = np.tril(vectors[offset:] @ vectors.T >= _COPY_COSINE, offset - 1)
    return np.array([row.argmax() if row.any() else NO_COPY for row in is_copy], np.int64)


def copy_groups(snapshot: Snapshot, here: Mask, there: Mask | None, progress: OnProgress) -> list[Ints]:
    """Groups of candidates that copy each other: among the places `here`, or between those and `there`."""
    chosen = np.flatnonzero(snapshot.candidates.any(here if there is None else here | there))
    firsts = first_copies(snapshot, chosen, 0)
    return [chosen[[first, *np.flatnonzero(firsts == first)]] for first in np.unique(firsts[firsts >= 0])]
