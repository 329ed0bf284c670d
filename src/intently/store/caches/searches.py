"""What searches compute and keep. It holds for one revision of the collection, and is safe to delete."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from intently.core.files import replacing
from intently.core.limits import MAX_CACHE_BYTES
from intently.core.pool import Kept

_LAYOUT = 1  # raise it when what is kept under a name changes


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def kept(self, revision: int, name: str, make: Callable[[], Kept]) -> Kept:
        """Read what has this name, or else make it and try to store it."""
        path = self._of(revision) / f"{hashlib.sha256(ascii(name).encode()).hexdigest()[:32]}.npz"
        with suppress(OSError, ValueError, EOFError, BadZipFile), path.open("rb") as file:
            return dict(np.load(file))
        made = make()
        with suppress(OSError):  # a full or read-only disk costs only time
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as written:
                np.savez(written, allow_pickle=False, **made)
            _drop_oldest(path.parent)
        return made

    def keep_only(self, revision: int) -> None:
        """What was learned from an earlier revision is stale, and may hold words that were removed."""
        for folder in self._folder.glob("*/"):
            if folder != self._of(revision):
                shutil.rmtree(folder, ignore_errors=True)

    def _of(self, revision: int) -> Path:
        return self._folder / f"{_LAYOUT}-{revision}"


def _drop_oldest(folder: Path) -> None:
    statuses, total = {path: path.stat() for path in folder.iterdir()}, 0
    for path in sorted(statuses, key=lambda path: -statuses[path].st_mtime_ns):
        total += statuses[path].st_size
        if total > MAX_CACHE_BYTES:
            path.unlink()
