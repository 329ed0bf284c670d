"""The cache of what is built from a checkpoint. A part is a folder, which is used only while it is whole."""

import json
import os
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from intently.core.errors import ModelError
from intently.core.files import replacing
from intently.core.reports import OnProgress, Progress

_CONTENTS = "contents.json"  # each file's stamp and checksum


def built(part: Path, make: Callable[[Path], None], progress: OnProgress) -> Path:
    """Return a part, which is first made if it is missing or damaged. Processes take turns at that."""
    if _is_whole(part):
        return part
    from filelock import FileLock

    progress(Progress("Preparing the model (first use only)"))
    try:
        part.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(part.with_name("build.lock")):
            if not _is_whole(part):
                _build(part, make)
    except OSError as error:
        raise ModelError(f"cannot build the model in {part.parent}: {error.strerror or error}") from error
    return part


def _build(part: Path, make: Callable[[Path], None]) -> None:
    partial = part.with_suffix(".partial")
    for stale in (part, partial):
        shutil.rmtree(stale, ignore_errors=True)
    try:
        partial.mkdir()
        make(partial)
        for path in partial.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        _record(partial, {path.name: _checksum(path) for path in partial.iterdir()})
        partial.rename(part)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _is_whole(part: Path) -> bool:
    """Only a file whose stamp has changed is read, so this costs a cold search nothing."""
    try:
        contents = json.loads((part / _CONTENTS).read_bytes())
        touched = [name for name, (stamp, _) in contents.items() if _stamp(part / name) != stamp]
        if any(_checksum(part / name) != contents[name][1] for name in touched):
            return False
    except (OSError, ValueError):
        return False
    if touched:  # as by copying the cache
        with suppress(OSError):
            _record(part, {name: checksum for name, (_, checksum) in contents.items()})
    return True


def _record(part: Path, checksums: dict[str, int]) -> None:
    contents = {name: (_stamp(part / name), checksum) for name, checksum in checksums.items()}
    with replacing(part / _CONTENTS) as file:
        file.write(json.dumps(contents).encode())


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
