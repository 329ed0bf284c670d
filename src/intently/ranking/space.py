"""A space that is fitted to one query's pictures, in which those of one kind lie close together."""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Ints, highest, softmax, unit
from intently.core.pool import Collection
from intently.core.query import PALETTE, VECTOR
from intently.learning.graphs import diffusion_rows
from intently.learning.subspace import steadying, whitening

_MEANING_AXES, _COLOUR_AXES = 48, 32
# Colour counts for this much among pictures that the model finds as alike as one product's varieties.
# Among more varied ones it counts for less.
_COLOUR_WEIGHT, _NARROW_VARIANCE = 0.45, 0.15
_NEIGHBOURS = 12
_ANCHORS, _ANCHOR_SHARPNESS = 8, 15.0


@dataclass(frozen=True, slots=True)
class Placed:
    """Pictures in a space: where each lies, and the members that stand for it."""

    points: Floats
    anchors: Ints
    weights: Floats

    def read(self, by_member: Floats) -> Floats:
        """For each picture, a blend of its anchors' values."""
        blended: Floats = np.einsum("pa,pa...->p...", self.weights, by_member[self.anchors])
        return blended


class QuerySpace:
    """Fitted to at least one picture, its members. Any other picture can be placed in it."""

    def __init__(self, collection: Collection, members: Ints) -> None:
        self._vocabulary = collection.vocabulary
        vectors, colours = (collection.features(family, members) for family in (VECTOR, PALETTE))
        self.members, self.meanings = members, self._vocabulary.meanings(vectors)
        # What all members share is gone, and their few widest differences no longer drown out the rest.
        self._by_meaning = whitening(self.meanings, _MEANING_AXES, power=0.5, damping=2)
        self._by_colour = whitening(colours, _COLOUR_AXES, power=0.25)
        narrowness = _NARROW_VARIANCE / max(float(vectors.var(axis=0).sum()), _NARROW_VARIANCE / 1.5)
        self._colour_scale = (_COLOUR_WEIGHT * narrowness) ** 0.5
        joined = self._joined(self.meanings, colours)
        self._steadied = steadying(joined, min(16, len(members) // 3), damping=2)
        self.points, self.colours = self._steadied(joined), self._by_colour(colours)
        # Two members' rows overlap if a dense path joins them, however far apart they lie.
        self.rows = diffusion_rows(self.points, _NEIGHBOURS)

    def place(self, vectors: Floats, colours: Floats) -> Placed:
        points = self._steadied(self._joined(self._vocabulary.meanings(vectors), colours))
        cosines = points @ self.points.T
        anchors = highest(cosines, _ANCHORS)
        return Placed(
            points, anchors, softmax(_ANCHOR_SHARPNESS * np.take_along_axis(cosines, anchors, axis=1))
        )

    def _joined(self, meanings: Floats, colours: Floats) -> Floats:
        return unit(np.hstack([self._by_meaning(meanings), self._colour_scale * self._by_colour(colours)]))
