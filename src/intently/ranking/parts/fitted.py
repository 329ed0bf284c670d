"""Trained arrays that hold directions, and so mean something in one model's space only."""

import numpy as np

from intently.core.errors import StoreError
from intently.core.pool import Collection, Kept
from intently.core.trained import Trained


def stamped(arrays: Kept, collection: Collection) -> Kept:
    """The mean of the vocabulary tells spaces apart, and is known without loading the model."""
    return arrays | {"stamp": collection.vocabulary.mean}


def fitted(trained: Trained | None, name: str, collection: Collection) -> Kept | None:
    if not (kept := trained and trained.get(name)):
        return None
    stamp, own = kept["stamp"], collection.vocabulary.mean
    if stamp.shape != own.shape or not np.allclose(stamp, own, atol=0.01):
        raise StoreError(f"{name} was trained with another model; train it again, or undo its training")
    return kept
