"""Files and folders, whether they lie on a disk or in S3-compatible storage."""

import io
import os
from collections.abc import Iterator

from intently.core.errors import SourceError
from intently.core.files import text_of
from intently.core.locations import is_object
from intently.sources import s3

ABSENT = "absent"  # the stamp of a file that cannot be looked at


def require(path: str) -> None:
    """Raise the `OSError` that says why nothing can be seen there."""
    s3.entry(path) if is_object(path) else os.stat(path)


def exists(path: str) -> bool:
    return bool(_entry(path)) if is_object(path) else os.path.exists(path)


def is_named(path: str) -> bool:
    """As `exists`, but a link that leads nowhere counts."""
    return bool(_entry(path)) if is_object(path) else os.path.lexists(path)


def is_folder(path: str) -> bool:
    return bool((entry := _entry(path)) and entry.is_dir()) if is_object(path) else os.path.isdir(path)


def is_file(path: str) -> bool:
    return bool((entry := _entry(path)) and entry.is_file()) if is_object(path) else os.path.isfile(path)


def entries(folder: str) -> Iterator[os.DirEntry[str] | s3.Entry]:
    if is_object(folder):
        yield from s3.entries(folder)
    else:
        with os.scandir(folder) as listing:
            yield from listing


def stamp_of(path: str) -> str:
    """Size and time, and then the change time or ETag, which shows a file replaced by one with the same."""
    try:
        return checked_stamp(path)
    except (OSError, ValueError):
        return ABSENT


def checked_stamp(path: str) -> str:
    if is_object(path):
        entry = s3.entry(path)
        return f"{entry.size}:{entry.seconds * 10**9}:{entry.etag}"
    status = os.stat(path)
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def size_of(path: str) -> int:
    return s3.entry(path).size if is_object(path) else os.path.getsize(path)


def opened(path: str) -> io.BufferedReader:
    return io.BufferedReader(s3.Ranges(path)) if is_object(path) else open(path, "rb")


def read_text(path: str) -> str:
    try:
        with opened(path) as file:
            return text_of(file.read(), path)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error


def _entry(location: str) -> s3.Entry | None:
    try:
        return s3.entry(location)
    except OSError:
        return None
