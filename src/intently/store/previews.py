"""Previews: one JPEG file for each picture, so that no search needs an original."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from intently.core.files import replacing


class Previews:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._incoming = folder / "incoming"

    def path(self, picture_id: str) -> str:
        return f"{self._folder}/{picture_id[:2]}/{picture_id}.jpg"

    @contextmanager
    def receiving(self) -> Iterator[None]:
        """Allow `put`. A run that ends badly leaves a mark, since it may have previews without a picture."""
        self._incoming.mkdir(parents=True, exist_ok=True)
        yield
        shutil.rmtree(self._incoming)

    def put(self, picture_id: str, jpeg: bytes) -> None:
        path = Path(self.path(picture_id))
        path.parent.mkdir(exist_ok=True)
        with replacing(path, self._incoming) as file:
            file.write(jpeg)

    def drop(self, picture_id: str) -> None:
        Path(self.path(picture_id)).unlink(missing_ok=True)

    def tidy(self, is_known: Callable[[str], object]) -> None:
        """After a run that ended badly, drop the previews of pictures that it never recorded."""
        if self._incoming.exists():
            for path in self._folder.glob("*/*.jpg"):
                if not is_known(path.stem):
                    path.unlink()
            shutil.rmtree(self._incoming)
