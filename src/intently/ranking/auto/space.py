"""A space that is fitted to one query's pictures, in which those of one kind lie close together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from intently.core.arrays import Floats, Ints, few_highest, softmax, unit
from intently.core.pool import Collection, Pool
from intently.core.query import PALETTE
from intently.learning.graphs import diffusion_rows
from intently.learning.subspace import steadying, whitening

_MEANING_AXES, _COLOUR_AXES = 48, 32
# Colour counts for this much among pictures that the model finds as alike as one product's varieties.
# Among more varied ones it counts for less.
_COLOUR_WEIGHT, _NARROW_VARIANCE = 0.45, 0.15
_NEIGHBOURS = 12
_ANCHORS, _ANCHOR_SHARPNESS = 8, 15.0


@dataclass(frozen=True, slots=True)
class Looks:
    """What a space reads of some pictures."""

    vectors: Floats
    meanings: Floats
    colours: Floats

    @classmethod
    def of(cls, collection: Collection, vectors: Floats, colours: Floats) -> "Looks":
        return cls(vectors, collection.vocabulary.meanings(vectors), colours)

    def __getitem__(self, chosen: Ints) -> "Looks":
        return Looks(self.vectors[chosen], self.meanings[chosen], self.colours[chosen])


def looks_of(pool: Pool) -> Looks:
    return Looks.of(pool.collection, pool.vectors, pool.features(PALETTE))


@dataclass(frozen=True, slots=True)
class Placed:
    """Pictures in a space, each given by the members that stand for it."""

    anchors: Ints
    weights: Floats

    def read(self, by_member: Floats) -> Floats:
        """For each picture, a blend of its anchors' values."""
        blended: Floats = np.einsum("pa,pa...->p...", self.weights, by_member[self.anchors])
        return blended


class QuerySpace:
    """Fitted to one picture or more, its members. Any other picture can be placed in it."""

    def __init__(self, members: Looks) -> None:
        self.members = members
        # What all members share is gone, and their few widest differences no longer drown out the rest.
        self._by_meaning = whitening(members.meanings, _MEANING_AXES, power=0.5, damping=2)
        self._by_colour = whitening(members.colours, _COLOUR_AXES, power=0.25)
        variance = 1 - float(np.sum(members.vectors.mean(axis=0) ** 2))
        self._colour_scale = (
            _COLOUR_WEIGHT * _NARROW_VARIANCE / max(variance, _NARROW_VARIANCE / 1.5)
        ) ** 0.5
        joined = self._joined(members)
        self._steadied = steadying(joined, min(16, len(joined) // 3), damping=2)
        self.points, self.colours = self._steadied(joined), self._by_colour(members.colours)
        # Two members' rows overlap if a dense path joins them, however far apart they lie.
        self.rows = diffusion_rows(self.points, _NEIGHBOURS)

    @cached_property
    def overlaps(self) -> Floats:
        return self.rows @ self.rows.T

    def place(self, looks: Looks) -> Placed:
        anchors, cosines = few_highest(self._steadied(self._joined(looks)) @ self.points.T, _ANCHORS)
        return Placed(anchors, softmax(_ANCHOR_SHARPNESS * cosines))

    def _joined(self, looks: Looks) -> Floats:
        return unit(
            np.hstack([self._by_meaning(looks.meanings), self._colour_scale * self._by_colour(looks.colours)])
        )
