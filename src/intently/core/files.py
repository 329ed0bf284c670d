"""Writing a file so that a reader, or the next run after a kill, sees all of it or none."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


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
    finally:
        partial.unlink(missing_ok=True)
