"""A part of a picture, and the local features by which it is found in others (M20)."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Ints, Mask
from intently.core.inverted import InvertedFile

Box = tuple[float, float, float, float]  # x0, y0, x1, y1, in the pixels of the upright picture
Points = NDArray[np.complexfloating[Any, Any]]  # x + iy, so that a product turns and scales


@dataclass(frozen=True, slots=True, eq=False)
class Keypoints:
    """Distinctive spots of a picture, in the pixels at which it was examined."""

    extent: complex  # its width and height
    places: Points
    axes: Points  # each one's size and direction
    descriptors: NDArray[np.uint8]
    words: Ints

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: Ints | Mask) -> "Keypoints":
        return Keypoints(self.extent, *(getattr(self, each.name)[chosen] for each in fields(self)[1:]))

    @classmethod
    def joined(cls, parts: Sequence["Keypoints"]) -> "Keypoints":
        columns = ([getattr(part, each.name) for part in parts] for each in fields(cls)[1:])
        return cls(parts[0].extent, *map(np.concatenate, columns))


class Coverage(NamedTuple):
    """The candidates whose visual words are listed, and the row of each in the file."""

    candidates: Ints
    rows: Ints
    file: InvertedFile


class Region(Protocol):
    """The boxed part of an example. Equal regions compare equal, so that their orders are kept."""

    @property
    def keypoints(self) -> Keypoints:
        """Those inside the box, which is their extent."""

    @property
    def own(self) -> dict[int, Points]:
        """For each candidate that is the example itself, the box's corners as shares of its size."""

    def keypoints_of(self, candidates: Ints) -> list[Keypoints]:
        """Those that are not kept yet are computed, which is slow."""

    def coverage(self) -> Coverage:
        """It is empty unless the owner has prepared the collection for regions."""


def corners_of(extent: complex) -> Points:
    """Clockwise from the top left."""
    return np.array([0, extent.real, extent, 1j * extent.imag])


def as_shares(points: Points, extent: complex) -> Points:
    shares: Points = points.real / extent.real + 1j * points.imag / extent.imag
    return shares
