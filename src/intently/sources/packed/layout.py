"""Recognising shards, and folders of them."""

import os
from contextlib import suppress
from itertools import islice

from intently.core.errors import SourceError
from intently.core.locations import named_like_a_picture
from intently.sources import storage
from intently.sources.files import walk_reaches
from intently.sources.packed.shards import picture_column, stats_of
from intently.sources.sniffing import is_a_picture_file

_STATS = "_stats.json"


def shard_at(path: str) -> str | None:
    """The shard that a path is, or that it accompanies as its table or its statistics."""
    stem, suffix = (path.removesuffix(_STATS), _STATS) if path.endswith(_STATS) else os.path.splitext(path)
    if storage.is_folder(path):
        return path if _is_shard_folder(path) else None
    if suffix.lower() == ".tar":
        return path
    if suffix.lower() not in (".parquet", _STATS):
        return None
    if os.path.basename(stem).isdigit() and storage.is_file(f"{stem}.tar"):
        return f"{stem}.tar"
    if _is_shard_folder(stem):
        return stem
    table = f"{stem}.parquet" if suffix == _STATS else path
    if storage.is_file(table) and storage.exists(stats_of(table)):
        return table
    with suppress(SourceError):  # it is then read as a manifest, which gives the reason
        return table if picture_column(table) else None
    return None


def is_dataset_folder(folder: str) -> bool:
    """It has shards, and neither pictures nor folders beside them."""
    files = []
    with suppress(OSError):
        for entry in storage.entries(folder):
            if is_ignored(entry.path):
                continue
            if not _is_shard_folder(entry.path) if entry.is_dir() else may_be_a_picture(entry.path):
                return False
            files.append(entry.path)
    return any(map(shard_at, files))


def may_be_a_picture(path: str) -> bool:
    is_of_a_shard = path.endswith((".tar", ".parquet", _STATS))
    return named_like_a_picture(path) or (not is_of_a_shard and is_a_picture_file(path))


def is_ignored(path: str) -> bool:
    folder, name = os.path.split(path)
    return not walk_reaches(folder, path) or name in ("_tmp", "_SUCCESS", "README", "LICENSE")


def _is_shard_folder(folder: str) -> bool:
    if not (os.path.basename(folder).isdigit() and storage.is_folder(folder)):
        return False
    if storage.exists(stats_of(folder)):
        return True
    with suppress(OSError):  # statistics are written last
        for entry in islice(storage.entries(folder), 50):
            if entry.name.endswith(".json") and entry.name[:-5].isdigit() and entry.is_file():
                with storage.opened(entry.path) as file:
                    return b'"original_width"' in file.read(1 << 16)
    return False
