"""The screen-sized copy that many cameras append to a JPEG, in the Multi-Picture Format."""

import io
import struct
from contextlib import suppress

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from intently.imaging.formats.opened import LONGEST_SIDE, Opened, load_reduced

_ENTRIES = 0xB002
_FRAME = b"\xff\xc0\0\x11\x08"  # a baseline colour picture's header, before its size; others raise
_STRIP = 1 / 8  # the share of the photo that is decoded, to compare
_COMPARED_SIZE, _MOST_DIFFERENCE = (32, 3), 8


def camera_copy(photo: Opened, data: bytes) -> Opened | None:
    """The copy, if it is large enough and the photo has not been changed since.

    An editor may leave an old copy in place. Then the photo no longer ends where the file's table says.
    In case the table was brought up to date too, the top of the photo must look like that of the copy.
    """
    image = photo.image
    if image.format != "MPO":
        return None
    with suppress(Exception):  # a broken table or copy; Pillow raises many kinds
        first, *others = getattr(image, "mpinfo", {})[_ENTRIES]
        if not data.endswith(b"\xff\xd9", 0, first["Size"]):
            return None
        for entry in others:
            if entry["Attribute"]["MPType"].startswith("Large Thumbnail"):  # not a depth map or second view
                start = data.index(image.info["mp"]) + entry["DataOffset"]
                content = data[start : start + entry["Size"]]
                copy = Image.open(io.BytesIO(content), formats=["JPEG"])
                if (
                    _can_stand_for(copy, image)
                    and np.abs(_top(content) - _top(data)).max() <= _MOST_DIFFERENCE
                ):
                    return _in_place_of(image, copy)
    return None


def _can_stand_for(copy: Image.Image, photo: Image.Image) -> bool:
    has_its_shape = abs(copy.width * photo.height / (copy.height * photo.width) - 1) < 0.01
    return has_its_shape and LONGEST_SIDE <= max(copy.size) <= max(photo.size) / 2


def _top(jpeg: bytes) -> np.ndarray:
    """The first rows, very small. The decoder stops there, because it is told that there are no more."""
    width, height = Image.open(io.BytesIO(jpeg), formats=["JPEG"]).size
    whole, top = (_FRAME + struct.pack(">HH", rows, width) for rows in (height, round(height * _STRIP)))
    at = jpeg.index(whole)
    strip = Image.open(io.BytesIO(jpeg[:at] + top + jpeg[at + len(top) :]), formats=["JPEG"])
    drafted = strip.draft(None, (width // 8, 1))
    return np.asarray(strip.resize(_COMPARED_SIZE, Image.Resampling.BILINEAR, drafted and drafted[1]), int)


def _in_place_of(photo: Image.Image, copy: Image.Image) -> Opened:
    load_reduced(copy)  # here, so that a damaged copy gives way to the photo
    copy.info, exif = photo.info, photo.getexif()
    return Opened(copy, photo.size, exif.get(Base.Orientation, 1), exif)
