"""Pictures' local features, as far as they have been computed. The file is safe to delete."""

import math
import uuid
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from intently.core.inverted import POSTING, Postings
from intently.core.region import Keypoints
from intently.store.caches.memory import Memory

FILE = "regions-1.db"  # features that are computed in another way need another name
_KEYPOINT = np.dtype([("frame", "<f2", 4), ("descriptor", "u1", 128), ("word", "<u2")])
_EXTENT = np.dtype("<c8")


class KeptKeypoints:
    """By picture id. Searches keep keypoints; only the pass over the whole collection keeps postings.

    What a snapshot brought along lies in `sealed`, and is read first.
    """

    def __init__(self, folder: Path, sealed: Path | None = None) -> None:
        self.path = folder / FILE
        self._memory = Memory(self.path, most_bytes=math.inf)
        self.memories = [Memory(sealed / FILE, is_sealed=True), self._memory] if sealed else [self._memory]

    def get(self, id: str) -> Keypoints | None:
        return _unpacked(kept) if (kept := self._get(id)) else None

    def put(self, id: str, found: Keypoints) -> Keypoints:
        """Return them rounded, as later searches will read them."""
        table = np.empty(len(found), _KEYPOINT)
        table["frame"] = np.stack([found.places, found.axes], axis=1).view(np.float32)
        table["descriptor"], table["word"] = found.descriptors, found.words
        self._memory.put(id, packed := np.array(found.extent, _EXTENT).tobytes() + table.tobytes(), math.inf)
        return _unpacked(packed)

    def postings(self, id: str) -> Postings | None:
        kept = self._get(f"words {id}")
        return None if kept is None else np.frombuffer(kept, POSTING)

    def put_postings(self, id: str, postings: Postings) -> None:
        self._memory.put(f"words {id}", postings.tobytes(), math.inf)

    def stamp(self) -> bytes | None:
        """It changes when a pass has added postings."""
        return self._get("stamp")

    def restamp(self) -> None:
        self._memory.put("stamp", uuid.uuid4().bytes, math.inf)

    def drop(self, ids: Iterable[str]) -> None:
        self._memory.drop([name for id in ids for name in (id, f"words {id}")])

    def _get(self, name: str) -> bytes | None:
        return next((kept for memory in self.memories if (kept := memory.get(name)) is not None), None)


def _unpacked(packed: bytes) -> Keypoints:
    table = np.frombuffer(packed, _KEYPOINT, offset=_EXTENT.itemsize)
    places, axes = table["frame"].astype(np.float32).view(np.complex64).T
    extent = complex(np.frombuffer(packed, _EXTENT, 1)[0])
    return Keypoints(extent, places, axes, table["descriptor"], table["word"])
