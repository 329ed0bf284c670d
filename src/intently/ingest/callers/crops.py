"""Cutting a box out of a picture."""

import io
import math
from dataclasses import dataclass
from numbers import Real

from PIL import Image

from intently.core.errors import QueryError
from intently.core.region import Box, Keypoints
from intently.imaging.features.keypoints import keypoints_in

_LEAST_SIDE = 4  # pixels


@dataclass(frozen=True, slots=True)
class Pixels:
    """A picture at some size, and the upright size of its original."""

    jpeg: bytes
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Crop:
    shares: Box  # of the picture's width and height
    inside: Image.Image
    keypoints: Keypoints


def box_of(given: object) -> Box:
    """Any two opposite corners will do."""
    try:
        values = [] if isinstance(given, str | bytes | set | dict) else list(given)  # type: ignore[call-overload]
        if any(
            isinstance(each, bool) or not (isinstance(each, Real) and math.isfinite(each)) for each in values
        ):
            raise ValueError
        x0, y0, x1, y1 = map(float, values)
    except (TypeError, ValueError, OverflowError) as error:
        raise QueryError("a box is four numbers, in the picture's pixels: x0, y0, x1, y1") from error
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def cut(pixels: Pixels, box: Box) -> Crop:
    """What overhangs the picture is left out."""
    size = f"the picture, which is {pixels.width} × {pixels.height} pixels"
    if box[2] < 0 or box[3] < 0 or box[0] >= pixels.width or box[1] >= pixels.height:
        raise QueryError(f"the box lies outside {size}")
    x0, y0, x1, y1 = max(box[0], 0), max(box[1], 0), min(box[2], pixels.width), min(box[3], pixels.height)
    if min(x1 - x0, y1 - y0) < _LEAST_SIDE:
        raise QueryError(
            f"the box covers only {x1 - x0:g} × {y1 - y0:g} of {size}; "
            f"give x0, y0, x1, y1 at least {_LEAST_SIDE} pixels apart"
        )
    shares = (x0 / pixels.width, y0 / pixels.height, x1 / pixels.width, y1 / pixels.height)
    with Image.open(io.BytesIO(pixels.jpeg)) as picture:
        (x0, x1), (y0, y1) = _span(*shares[0::2], picture.width), _span(*shares[1::2], picture.height)
        return Crop(shares, picture.crop((x0, y0, x1, y1)), keypoints_in(picture, (x0, y0, x1, y1)))


def _span(start: float, end: float, side: int) -> tuple[int, int]:
    """In whole pixels, of which there is at least one."""
    first = min(round(start * side), side - 1)
    return first, max(round(end * side), first + 1)
