"""A fixed vocabulary for descriptors. scripts/make_visual_words.py learns it from generated pictures."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Floats, Ints, few_highest, unit
from intently.core.inverted import POSTING, Postings

FILE = Path(__file__).with_name("visual_words.npz")


def nearest_words(descriptors: NDArray[np.uint8], count: int = 1) -> Ints:
    """A row for each descriptor."""
    return few_highest(descriptors.astype(np.float32) @ _vocabulary()[0].T, count)[0].astype(np.uint16)


def postings_of(descriptors: NDArray[np.uint8], words: Ints) -> Postings:
    """`words` has a row for each descriptor."""
    centres, directions = _vocabulary()
    offsets = (unit(descriptors.astype(np.float32))[:, None] - centres[words]).reshape(-1, len(directions))
    postings = np.empty(words.size, POSTING)
    postings["word"] = words.ravel()
    postings["sketch"] = np.packbits(offsets @ directions > 0, axis=1).view("<u8").ravel()
    return postings


@cache
def _vocabulary() -> tuple[Floats, Floats]:
    with np.load(FILE) as stored:
        return unit(stored["centres"].astype(np.float32)), stored["directions"].astype(np.float32)
