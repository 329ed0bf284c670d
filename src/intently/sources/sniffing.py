"""Telling pictures by their first bytes."""

import os

from intently.core.errors import PictureError
from intently.core.locations import is_object, names_a_picture_file
from intently.imaging.decode import HEAD_BYTES, format_of


def starts_a_picture(head: bytes, media_type: str = "") -> bool:
    """A page may start as a drawing does, with a long comment or an `svg` tag. Only there the type counts."""
    try:
        return format_of(head[:HEAD_BYTES]) != "SVG" or "html" not in media_type.lower()
    except PictureError:
        return False


def is_a_picture_file(path: str) -> bool:
    """An object goes by its name, since each look at one is a request."""
    if names_a_picture_file(path) or is_object(path) or not os.path.isfile(path):
        return names_a_picture_file(path)
    try:
        with open(path, "rb") as file:
            return starts_a_picture(file.read(HEAD_BYTES))
    except OSError:
        return False
