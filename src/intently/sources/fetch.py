"""Getting a location's bytes."""

import os
import re
import stat

from intently.core.errors import MissingError, PictureError, TooLargeError, UnavailableError
from intently.core.limits import MAX_FILE_BYTES
from intently.core.locations import is_object, is_remote, is_url
from intently.sources import s3
from intently.sources.kinds import module_of, special_kinds

_PACKED = re.compile(r"(?:archive:([\d.]+)|dataset:\w+:(\d+:\d+)):(.*)", re.DOTALL)


def fetch(location: str) -> bytes:
    """Read a picture's file, URL or origin. What is plainly no picture, or too large, is refused unread."""
    scheme, _, rest = location.partition(":")
    if scheme in special_kinds():  # an origin; no absolute path looks like one
        data: bytes = module_of(scheme).read(rest)
        return data
    if scheme == "data":
        from intently.sources.web.pages import inline

        return inline.read(rest)
    if is_object(location):
        return _read_object(location)
    if not is_url(location):
        return _read(location)
    from intently.sources.network.download import download  # httpx is slow to load

    return download(location)


def position_of(location: str) -> tuple[str, tuple[int, ...]]:
    """The archive or shard that an origin lies in, and numbers that give its order there."""
    if not (packed := _PACKED.match(location)):
        return "", ()
    return packed[3], tuple(map(int, re.split("[.:]", packed[1] or packed[2])))


def is_far(location: str) -> bool:
    """Whether reading it means waiting for a server."""
    return is_remote(position_of(location)[0] or location)


def is_paced(location: str) -> bool:
    """A crawl's pace, its robots.txt rules and what it has fetched already are one process's."""
    return location.startswith("crawl:")


def _read_object(location: str) -> bytes:
    from intently.imaging.decode import HEAD_BYTES, format_of

    try:
        with s3.streamed(location) as (body, size):
            format_of(head := body.read(HEAD_BYTES))
            if size > MAX_FILE_BYTES:
                raise TooLargeError.of_bytes(MAX_FILE_BYTES)
            return bytes(head + body.read())
    except OSError as error:
        kind = MissingError if isinstance(error, FileNotFoundError) else UnavailableError
        raise kind(error.strerror or str(error)) from error


def _read(path: str) -> bytes:
    from intently.imaging.decode import HEAD_BYTES, format_of  # a search by words needs no reader

    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device might never end
            raise PictureError("not a regular file")
        with open(path, "rb") as file:
            format_of(file.read(HEAD_BYTES))
            if status.st_size > MAX_FILE_BYTES:
                raise TooLargeError.of_bytes(MAX_FILE_BYTES)
            file.seek(0)
            return file.read(status.st_size)
    except ValueError as error:
        raise PictureError("not a valid path") from error
    except OSError as error:
        # Where the folder itself is gone or bare, its disk may only be unplugged.
        is_deleted = isinstance(error, FileNotFoundError) and _has_files(os.path.dirname(path))
        raise (MissingError if is_deleted else UnavailableError)(error.strerror or str(error)) from error


def _has_files(folder: str) -> bool:
    try:
        with os.scandir(folder) as listing:
            return any(listing)
    except OSError:
        return False
