"""Getting a location's bytes."""

import os
import stat
from importlib import import_module

from intently.core.errors import PictureError, TooLargeError, UnavailableError
from intently.core.limits import MAX_FILE_BYTES
from intently.core.locations import is_url

# An origin is a scheme, a colon, and whatever this module's `read` takes. No absolute path looks like one.
_READERS = {
    "crawl": "web.crawl.source",
    "archive": "web.warc.source",
    "dataset": "packed.dataset",
    "data": "web.pages.inline",
}


def fetch(location: str) -> bytes:
    """Read a picture's file, URL or origin. What is plainly no picture, or too large, is refused unread."""
    scheme, _, rest = location.partition(":")
    if scheme in _READERS:
        data: bytes = import_module(f"intently.sources.{_READERS[scheme]}").read(rest)
        return data
    if not is_url(location):
        return _read(location)
    from intently.sources.download import download  # httpx is slow to load

    return download(location)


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
        raise (PictureError if is_deleted else UnavailableError)(error.strerror or str(error)) from error


def _has_files(folder: str) -> bool:
    try:
        with os.scandir(folder) as listing:
            return any(listing)
    except OSError:
        return False
