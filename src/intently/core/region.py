"""A part of a picture."""

from typing import Protocol

Box = tuple[int, int, int, int]  # x0, y0, x1, y1, in the pixels of the upright picture


class Region(Protocol):
    """The boxed part of an example. Equal regions compare equal, so that their orders are kept."""
