"""Reading users' text files, and writing files so that a kill leaves all of one or none."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from intently.core.errors import IntentlyError, SourceError
from intently.core.locations import location_of


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[BinaryIO]:
    """Yield a file that takes the name `path` once it is whole. Until then it lies in `scratch`."""
    partial = (scratch or path.parent) / f".{uuid.uuid4().hex}.partial"
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def sync_folder(folder: str | Path) -> None:
    """Wait until its names are on the disk. Windows and some file systems offer no way to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def existing(path: str | Path) -> str:
    if not os.path.exists(location := location_of(path)):
        raise SourceError(f"cannot read {path}: there is no such file")
    return location


def read_text(path: str | Path) -> str:
    try:
        return text_of(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error


def text_of(data: bytes, name: str) -> str:
    """Read UTF-8 or UTF-16. Older encodings cannot be told apart, so they are refused."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError(
            f'{name}, line {line}, is not UTF-8; save it again as UTF-8 (in a spreadsheet, "CSV UTF-8")'
        ) from error


def check_replaceable(path: Path, mark: str, kind: str) -> None:
    """Refuse a path that cannot be written, or that holds a file without our mark near its start."""
    try:
        with path.open("rb") as file:
            if (start := file.read(256)) and mark.encode() not in start:
                raise IntentlyError(f"{path} exists and is not {kind}; choose another name")
    except OSError as error:
        if not (isinstance(error, FileNotFoundError) and path.parent.is_dir()):
            raise IntentlyError(f"cannot write {path}: {error.strerror}") from error
