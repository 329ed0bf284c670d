"""Locations: absolute paths, URLs and the s3:// names of objects, as plain strings."""

import os
from pathlib import Path

PICTURE_SUFFIXES = frozenset(
    {"", ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".png", ".psd"}
    | {".avifs", ".hif", ".ico", ".jxl", ".pgm", ".ppm", ".svg", ".svgz", ".tif", ".tiff", ".webp"}
    | {".arw", ".cr2", ".cr3", ".crw", ".dng", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"}
)


def is_url(location: str) -> bool:
    return location[:8].lower().startswith(("http://", "https://"))


def is_object(location: str) -> bool:
    """It is no URL to the rest of Intently, since strangers may name those and only the owner these."""
    return location.startswith("s3://")


def is_remote(location: str) -> bool:
    return is_object(location) or is_url(location)


def location_of(path: str | Path) -> str:
    """Name a path as the index does: absolute, through no linked folder. A linked file keeps its own name."""
    if is_url(str(path)):
        return str(path)
    if is_object(str(path)):
        return "s3://" + str(path)[5:].rstrip("/")
    full = Path(os.path.expanduser(path)).absolute()
    return (
        os.path.realpath(full)
        if os.path.isdir(full)
        else os.path.join(os.path.realpath(full.parent), full.name)
    )


def spellings_of(path: str | Path) -> set[str]:
    """Where the index may hold a path: a source's root is resolved, but a linked folder below it is not."""
    return {location_of(path)} | (
        set() if is_remote(str(path)) else {os.path.abspath(os.path.expanduser(path))}
    )


def folder_prefix(location: str) -> str:
    """What every location below this one starts with."""
    separator = "/" if is_remote(location) else os.sep
    return location.rstrip(separator) + separator


def folders_above(location: str) -> list[str]:
    """The nearest first."""
    if is_object(location):
        return [location.rsplit("/", steps)[0] for steps in range(1, location.count("/") - 1)]
    return list(map(str, Path(location).parents))


def is_within(location: str, folder: str) -> bool:
    return location == folder or location.startswith(folder_prefix(folder))


def named_like_a_picture(location: str) -> bool:
    """A guess for files that are not read yet. Content alone decides what is indexed."""
    return is_url(location) or os.path.splitext(location)[1].lower() in PICTURE_SUFFIXES


def names_a_picture_file(text: str) -> bool:
    return os.path.splitext(text)[1].lower() in PICTURE_SUFFIXES - {""}
