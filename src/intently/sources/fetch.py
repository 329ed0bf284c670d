"""Getting a location's bytes."""

import os
import stat
import time
from functools import cache
from typing import TYPE_CHECKING

from intently.core.errors import PictureError, UnavailableError
from intently.core.limits import DOWNLOAD_SECONDS, MAX_FILE_BYTES
from intently.core.locations import is_url
from intently.imaging.decode import HEAD_BYTES, check_signature

if TYPE_CHECKING:
    import httpx

_TOO_LARGE = f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB"


def fetch(location: str) -> bytes:
    """Read a picture's file or URL. What is plainly no picture, or too large, is refused unread."""
    return _download(location) if is_url(location) else _read(location)


def _read(path: str) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device might never end
            raise PictureError("not a regular file")
        with open(path, "rb") as file:
            check_signature(file.read(HEAD_BYTES))
            if status.st_size > MAX_FILE_BYTES:
                raise PictureError(_TOO_LARGE)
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


@cache
def _client() -> "httpx.Client":
    import httpx

    return httpx.Client(follow_redirects=True, timeout=20, headers={"User-Agent": "Intently"})


def _download(url: str) -> bytes:
    import httpx

    deadline, body = time.monotonic() + DOWNLOAD_SECONDS, bytearray()
    try:
        with _client().stream("GET", url) as response:
            if not response.is_success:
                raise UnavailableError(f"the server answered {response.status_code} {response.reason_phrase}")
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_FILE_BYTES:
                    raise PictureError(_TOO_LARGE)
                if time.monotonic() > deadline:
                    raise UnavailableError(f"the download took over {DOWNLOAD_SECONDS:.0f} seconds")
                if len(body) >= HEAD_BYTES > len(body) - len(chunk):
                    check_signature(bytes(body[:HEAD_BYTES]))
    except (httpx.InvalidURL, ValueError) as error:
        raise PictureError(f"not a valid URL: {error}") from error
    except httpx.HTTPError as error:
        raise UnavailableError(f"the download failed: {error or type(error).__name__}") from error
    return bytes(body)
