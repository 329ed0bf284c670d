"""Local features from previews: for the few pictures that a search examines, or ahead of time for all."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from PIL import Image

from intently.core.batches import batches
from intently.core.errors import StoreError
from intently.core.machine import usable_cores
from intently.core.region import Keypoints
from intently.core.reports import OnProgress, Progress
from intently.imaging.features.keypoints import NONE, keypoints_of
from intently.imaging.features.visual_words import postings_of
from intently.store.store import Store

_CORES = threading.Semaphore(usable_cores())  # shared, however many searches run at once
_BATCH = 32


def keypoints_by_id(store: Store, ids: Sequence[str]) -> dict[str, Keypoints]:
    """A picture whose preview cannot be read has `NONE`."""
    found = {id: kept for id in ids if (kept := store.keypoints.get(id)) is not None}
    if missing := [id for id in dict.fromkeys(ids) if id not in found]:
        with ThreadPoolExecutor(usable_cores()) as workers:
            found |= zip(missing, workers.map(partial(_computed, store), missing), strict=True)
    return found


def list_words(store: Store, ids: Sequence[str], progress: OnProgress) -> int:
    """Keep the keypoints and postings of those pictures that lack them, and return how many did."""
    kept, done = store.keypoints, 0
    due = [id for id in ids if kept.postings(id) is None]
    try:
        for number, batch in enumerate(batches(due, _BATCH)):
            progress(Progress("Finding local features", number * _BATCH, len(due)))
            for id, found in keypoints_by_id(store, batch).items():
                kept.put_postings(id, postings_of(found.descriptors, found.words[:, None]))
                if found is NONE or not os.path.exists(store.previews.path(id)):
                    kept.drop([id])
                elif kept.postings(id) is None:
                    raise StoreError(f"cannot write {kept.path}; is the disk full or read-only?")
                else:
                    done += 1
    finally:
        if done or kept.stamp() is None:
            kept.restamp()
    return done


def _computed(store: Store, id: str) -> Keypoints:
    with _CORES:
        if (kept := store.keypoints.get(id)) is not None:  # by another search, meanwhile
            return kept
        try:
            with Image.open(path := store.previews.path(id)) as preview:
                found = store.keypoints.put(id, keypoints_of(preview))
        except OSError:
            return NONE
    if not os.path.exists(path):  # the picture was removed meanwhile
        store.keypoints.drop([id])
    return found
