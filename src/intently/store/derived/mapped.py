"""Files of named arrays, which are mapped into memory instead of being read."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Ints
from intently.core.files import replacing

Arrays = dict[str, NDArray[Any]]

DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError, SyntaxError)
_ALIGNMENT = 64


class Mapped:
    """A change to its arrays stays in this process. A file that was cut short raises `ValueError`."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self.header, layout = json.loads(file.readline())
            start, data = _aligned(file.tell()), np.memmap(file, np.uint8, "c")
        self.path, self._starts, self.arrays = path, dict[str, int](), Arrays()
        for name, (kind, shape) in layout.items():
            self._starts[name], size = start, int(np.prod(shape)) * np.dtype(kind).itemsize
            self.arrays[name] = np.asarray(data[start : start + size]).view(kind).reshape(shape)
            start = _aligned(start + size)

    def put(self, at: Ints, **rows: NDArray[Any]) -> None:
        """Change some rows in the file itself, for every process."""
        with self.path.open("r+b") as file:
            for name, values in rows.items():
                write_rows(file, at, values.astype(self.arrays[name].dtype), self._starts[name])

    def flush(self) -> None:
        with self.path.open("r+b") as file:
            os.fsync(file.fileno())


def write_mapped(
    path: Path, header: Any, arrays: Mapping[str, NDArray[Any]], room: Mapping[str, int] | None = None
) -> None:
    """`room` gives some arrays more rows than they have. Those are zeros, which take no disk."""
    shapes = {name: ((room or {}).get(name, len(each)), *each.shape[1:]) for name, each in arrays.items()}
    with replacing(path) as file:
        layout = {name: (each.dtype.str, shapes[name]) for name, each in arrays.items()}
        file.write(json.dumps([header, layout]).encode() + b"\n")
        start = _aligned(file.tell())
        for name, each in arrays.items():
            file.seek(start)
            file.write(np.ascontiguousarray(each).data)
            start = _aligned(start + int(np.prod(shapes[name])) * each.itemsize)
        file.truncate(start)


def write_rows(file: BinaryIO, at: Ints, rows: NDArray[Any], start: int = 0) -> None:
    """By runs of neighbours. Not through a map, where a full disk would kill the process."""
    breaks = np.flatnonzero(np.diff(at) != 1) + 1
    for numbers, run in zip(np.split(at, breaks), np.split(rows, breaks), strict=True):
        if len(run):
            file.seek(start + int(numbers[0]) * run[0].nbytes)
            file.write(run.tobytes())


def _aligned(offset: int) -> int:
    return offset + -offset % _ALIGNMENT
