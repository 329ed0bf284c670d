"""Listing the samples of a shard: a folder, a tar file or a Parquet file."""

import io
import json
import os
import posixpath
import stat
import tarfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from intently.core.errors import SourceError
from intently.core.limits import MAX_CELL_CHARS
from intently.core.locations import is_object, names_a_picture_file
from intently.sources import storage
from intently.sources.packed.reading import in_parquet, in_tar
from intently.sources.tables import parquet
from intently.sources.tables.cells import as_text
from intently.sources.tables.table import json_cells

_PICTURE_COLUMNS = ("jpg", "jpeg", "png", "webp")
_MALFORMED = (ValueError, LookupError, OverflowError, RecursionError)
_MOST_HEADER_BYTES = 1 << 16
_TEXTS = {"json": "", "txt": "caption", "cls": "class"}  # by a member's suffix, the column that it fills


class Sample(NamedTuple):
    name: str  # within its shard
    origin: str | None
    cells: dict[str, str]


@dataclass
class Shard:
    samples: list[Sample] = field(default_factory=list)
    failed: int = 0  # rows that have no picture
    damage: str = ""
    unreadable: list[str] = field(default_factory=list)  # members that should have held text


def read_shard(path: str) -> Shard:
    if path.lower().endswith(".parquet"):
        return _parquet(path)
    members = _Members()
    if storage.is_folder(path):
        for name in sorted(entry.name for entry in storage.entries(path)):
            members.add(name, None, partial(_start_of, os.path.join(path, name)))
    else:
        _tar(path, members)
    shard = members.shard
    with suppress(OSError, TypeError, *_MALFORMED), storage.opened(stats_of(path)) as file:
        stats = json.load(file)
        shard.failed = int(stats["count"] - stats["successes"])
    return shard


def stats_of(shard: str) -> str:
    return f"{os.path.splitext(shard)[0]}_stats.json"


def picture_column(path: str) -> str | None:
    with parquet.opened(path) as file:
        return next((name for name in parquet.binary_columns(file) if name in _PICTURE_COLUMNS), None)


def _parquet(path: str) -> Shard:
    shard, column = Shard(), picture_column(path)
    if not column:
        raise SourceError(f"{path} holds no pictures, and its tar file or folder is missing")
    with parquet.opened(path) as file:
        sizes = (file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
        rows = ((group, row) for group, size in enumerate(sizes) for row in range(size))
        for number, (cells, (group, row)) in enumerate(zip(parquet.records_of(file), rows, strict=True)):
            if cells.get("status", "").startswith("failed"):
                shard.failed += 1
            else:
                name = f"{cells.get('key') or number}.{column}"
                shard.samples.append(Sample(name, in_parquet(path, column, group, row), cells))
    return shard


def _tar(path: str, members: "_Members") -> None:
    with storage.opened(path) as file:

        def text(member: tarfile.TarInfo) -> bytes:
            file.seek(member.offset_data)
            return file.read(min(member.size, MAX_CELL_CHARS))

        try:
            size = storage.size_of(path)
            with tarfile.TarFile(fileobj=_Headers(file, size)) as tar:  # type: ignore[arg-type]
                for member in tar:
                    if member.size < 0 or tar.offset < member.offset_data:  # it would go round for ever
                        raise tarfile.ReadError("a size is negative")
                    if member.isreg() and not member.issparse() and member.offset_data + member.size <= size:
                        origin = in_tar(path, member.offset_data, member.size)
                        members.add(member.name, origin, partial(text, member))
                file.seek(tar.offset)
                if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):  # tarfile stops in silence
                    raise tarfile.ReadError("it lacks its end")
        except (tarfile.TarError, *_MALFORMED) as error:
            members.shard.damage = f"is cut short or damaged ({error})"


class _Headers:
    """A file, for tarfile to list. It would believe any length that a header states."""

    def __init__(self, file: io.BufferedReader, size: int) -> None:
        self._file, self._size, self.tell = file, size, file.tell

    def seek(self, position: int) -> None:
        self._file.seek(min(max(position, 0), self._size))

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _MOST_HEADER_BYTES:
            raise tarfile.ReadError(f"a header is over {_MOST_HEADER_BYTES >> 10} KiB")
        return self._file.read(size)


def _start_of(path: str) -> bytes:
    """A stranger's dataset could link to any file of the owner's, and a pipe might never end."""
    if not (is_object(path) or stat.S_ISREG(os.lstat(path).st_mode)):
        raise ValueError("not a regular file")
    with storage.opened(path) as file:
        return file.read(MAX_CELL_CHARS)


class _Members:
    """Files whose names agree up to the first dot are one sample, as in WebDataset."""

    def __init__(self) -> None:
        self.shard = Shard()
        self._cells: dict[str, dict[str, str]] = defaultdict(dict)

    def add(self, name: str, origin: str | None, read: Callable[[], bytes]) -> None:
        name = posixpath.normpath(f"/{name}").lstrip("/")
        if "/." in f"/{name}":
            return
        folder, _, base = name.rpartition("/")
        key, _, suffix = base.partition(".")
        cells = self._cells[f"{folder}/{key}"]
        if names_a_picture_file(name):
            self.shard.samples.append(Sample(name, origin, cells))
        elif (column := _TEXTS.get(suffix.lower())) is not None:
            try:
                text = read().decode("utf-8-sig")
                new = {column: as_text(text)} if column else json_cells(text)
                cells |= {name: cell for name, cell in new.items() if cell or name not in cells}
            except (ValueError, RecursionError):
                self.shard.unreadable.append(name)
