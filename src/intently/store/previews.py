"""Previews: one JPEG file for each picture, so that no search needs an original."""

import ctypes
import os
import re
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from intently.core.files import replacing, sync_folder
from intently.store.database import Database

SHELVES = [f"{number:02x}" for number in range(256)]  # the folders, each for the ids that start so
LOST = "lost previews"  # the catalogue's setting for those that are to be made again
_MOST_SYNCED_SINGLY = 100


class Previews:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._incoming = folder / "incoming"
        self._mark = self._incoming / "mark"

    def path(self, picture_id: str) -> str:
        return f"{self.folder}/{picture_id[:2]}/{picture_id}.jpg"

    @contextmanager
    def receiving(self) -> Iterator[None]:
        """Allow `put`. A run that ends badly leaves a mark, since it may have previews without a picture."""
        self._incoming.mkdir(parents=True, exist_ok=True)
        self._mark.touch()
        sync_folder(self.folder)
        yield
        shutil.rmtree(self._incoming)

    def put(self, jpegs: Mapping[str, bytes]) -> None:
        """By id. Nothing reads one before its picture is recorded, which must wait for `settle`."""
        for id, jpeg in jpegs.items():
            try:
                _create(self.path(id), jpeg)
            except FileNotFoundError:
                os.makedirs(os.path.dirname(self.path(id)), exist_ok=True)
                _create(self.path(id), jpeg)
            except FileExistsError:  # it may be in use
                self.replace(id, jpeg)

    def replace(self, picture_id: str, jpeg: bytes) -> None:
        (path := Path(self.path(picture_id))).parent.mkdir(exist_ok=True)
        with replacing(path, self._incoming) as file:
            file.write(jpeg)

    def kept_on(self, shelf: str) -> set[str]:
        try:
            return set(re.findall(r"(?m)^([0-9a-f]{64})\.jpg$", "\n".join(os.listdir(self.folder / shelf))))
        except FileNotFoundError:
            return set()

    def settle(self, ids: Collection[str]) -> None:
        """Wait until these are on the disk. For many, one wait for the whole file system is far shorter."""
        if len(ids) > _MOST_SYNCED_SINGLY and sys.platform == "linux":
            with self._mark.open("rb") as file:
                if ctypes.CDLL(None, use_errno=True).syncfs(file.fileno()):
                    raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        else:
            for id in ids:
                with open(self.path(id), "r+b", buffering=0) as preview:
                    os.fsync(preview.fileno())
            for shelf in {name for id in ids for name in (id[:2], ".")}:
                sync_folder(self.folder / shelf)

    def drop(self, picture_id: str) -> None:
        Path(self.path(picture_id)).unlink(missing_ok=True)

    def strays(self, catalogue: Database) -> Iterator[str]:
        """The ids of previews without a picture. A writer has some while it works."""
        for shelf in SHELVES:
            yield from sorted(self.kept_on(shelf) - {id for id, _ in ids_on(shelf, catalogue)})

    def tidy(self, catalogue: Database) -> None:
        """After a run that ended badly, drop the previews of pictures that it never recorded."""
        if self._incoming.exists():
            for id in self.strays(catalogue):
                self.drop(id)
            shutil.rmtree(self._incoming)


def ids_on(shelf: str, catalogue: Database, columns: str = "row") -> list[Any]:
    """The id and these columns of each picture whose preview belongs on a shelf."""
    return catalogue.rows(f"SELECT id, {columns} FROM pictures WHERE id BETWEEN ?1 AND ?1 || 'g'", shelf)


def _create(path: str, data: bytes) -> None:
    with open(path, "xb") as file:
        file.write(data)
