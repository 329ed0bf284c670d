"""What searches compute and keep. It holds for one revision of the collection, and is safe to delete."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from intently.core.limits import MAX_CACHE_BYTES
from intently.core.pool import Kept
from intently.store.archives import read_arrays, write_arrays

_LAYOUT = 1  # raise it when what is kept under a name changes


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def kept(self, revision: int, name: str, make: Callable[[], Kept]) -> Kept:
        """Read what has this name, or else make it and try to store it."""
        path = self._of(revision) / f"{hashlib.sha256(ascii(name).encode()).hexdigest()[:32]}.npz"
        with suppress(OSError, ValueError):
            return read_arrays(path)
        made = make()
        with suppress(OSError):  # a full or read-only disk costs only time
            write_arrays(path, made)
            _drop_oldest(path.parent)
        return made

    def files(self) -> list[Path]:
        return sorted(self._folder.glob("*/*.npz"))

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
