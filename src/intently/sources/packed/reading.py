"""Origins inside tar and Parquet files, and their bytes."""

import threading
from functools import lru_cache
from typing import Any

from intently.core.errors import PictureError, SourceError, TooLargeError, UnavailableError
from intently.core.limits import MAX_FILE_BYTES
from intently.sources import storage
from intently.sources.tables import parquet

_TURN = threading.Lock()  # threads want neighbouring rows, whose group is then read once


def in_tar(path: str, offset: int, size: int) -> str:
    return f"dataset:tar:{offset}:{size}:{path}"


def in_parquet(path: str, column: str, group: int, row: int) -> str:
    return f"dataset:{column}:{group}:{row}:{path}"


def read(rest: str) -> bytes:
    holder, first, second, path = rest.split(":", 3)
    try:
        if holder == "tar":
            return _from_tar(path, int(first), int(second))
        return _from_parquet(path, holder, int(first), int(second))
    except OSError as error:
        raise UnavailableError(f"cannot read {path}: {error.strerror}") from error
    except SourceError as error:
        raise UnavailableError(str(error)) from error
    except LookupError as error:
        raise UnavailableError(f"{path} has changed since it was added") from error


def _from_tar(path: str, offset: int, size: int) -> bytes:
    if size > MAX_FILE_BYTES:
        raise TooLargeError.of_bytes(MAX_FILE_BYTES)
    with storage.opened(path) as file:
        file.seek(offset)
        return file.read(size)


def _from_parquet(path: str, column: str, group: int, row: int) -> bytes:
    version = storage.checked_stamp(path)
    with _TURN:
        data: bytes | None = _group(path, version, column, group)[row].as_py()
    if data is None:
        raise PictureError("the row has no picture")
    return data


@lru_cache(maxsize=2)
def _group(path: str, version: object, column: str, group: int) -> Any:
    with parquet.opened(path, _footer(path, version)) as file:
        return file.read_row_group(group, [column])[column]


@lru_cache(maxsize=2)
def _footer(path: str, version: object) -> Any:
    with parquet.opened(path) as file:
        return file.metadata
