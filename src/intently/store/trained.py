"""Trained methods, a file each."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from intently.core.errors import StoreError
from intently.core.files import sync_folder
from intently.core.pool import Kept
from intently.store.archives import read_arrays, write_arrays


@dataclass(frozen=True, slots=True)
class Shelf:
    """The folder as it was at one moment, so that an order is not kept beyond a new training."""

    folder: Path
    stamps: frozenset[tuple[str, int]]

    @classmethod
    def now(cls, folder: Path) -> "Shelf":
        stamps = set()
        for path in folder.glob("*.npz"):
            with suppress(FileNotFoundError):  # another process has just undone it
                stamps.add((path.stem, path.stat().st_mtime_ns))
        return cls(folder, frozenset(stamps))

    def get(self, name: str) -> Kept | None:
        stamp = dict(self.stamps).get(name)
        return None if stamp is None else _read(self.folder / f"{name}.npz", stamp)

    def put(self, name: str, arrays: Kept) -> None:
        with self._writing():
            write_arrays(self.folder / f"{name}.npz", arrays)
            sync_folder(self.folder.parent)

    def drop(self, name: str) -> None:
        with self._writing():
            (self.folder / f"{name}.npz").unlink(missing_ok=True)
            sync_folder(self.folder)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"cannot write in {self.folder}: {error.strerror}") from error


@lru_cache(maxsize=16)
def _read(path: Path, stamp: int) -> Kept:
    try:
        return read_arrays(path)
    except (OSError, ValueError) as error:
        raise StoreError(f"cannot read the training of {path.stem}; train it again, or undo that") from error
