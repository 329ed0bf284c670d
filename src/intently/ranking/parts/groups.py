"""Pieces that the groupers share."""

import numpy as np

from intently.core.arrays import Ints, evenly
from intently.core.limits import POOL_SIZE
from intently.core.pool import Collection
from intently.core.query import VECTOR


def largest_first(members: Ints, labels: Ints) -> list[Ints]:
    return sorted((members[labels == label] for label in np.unique(labels)), key=len, reverse=True)


def typical_first(group: Ints, collection: Collection) -> Ints:
    vectors = collection.features(VECTOR, group)
    return group[np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")]


def cover_of(group: Ints, collection: Collection) -> int:
    """The medoid, of an even sample if there are many."""
    return int(typical_first(evenly(group, POOL_SIZE), collection)[0])
