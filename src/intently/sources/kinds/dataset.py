"""What img2dataset writes, in any of its layouts, and WebDataset's tar files."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any, ClassVar

from intently.core.columns import Columns
from intently.core.errors import SourceError
from intently.core.items import Description, Item
from intently.core.locations import is_object, is_url
from intently.core.options import Options
from intently.sources import storage
from intently.sources.files import file_item
from intently.sources.ignoring import IGNORE_FILE, Ignoring
from intently.sources.packed.layout import is_dataset_folder, is_ignored, may_be_a_picture, shard_at
from intently.sources.packed.reading import read as read
from intently.sources.packed.shards import Sample, Shard, read_shard
from intently.sources.roles import Roles
from intently.sources.source import Notes, Scan, Source, digest_of
from intently.sources.tables.table import table_of

TURN, IN_OBJECTS = 3, True
_DROPPED = {"status", "error_message", "exif", "width", "height"}
_UNSEARCHED = ("key", "original_width", "original_height", "md5", "sha256", "sha512")


@dataclass(frozen=True, slots=True)
class Dataset:
    """A shard, or a folder of shards."""

    kind: ClassVar[str] = "dataset"

    location: str
    columns: Columns
    ignore: tuple[str, ...] = ()

    def settings(self) -> dict[str, Any]:
        return {"columns": self.columns.said(), "ignore": self.ignore}

    def items(self, scan: Scan) -> Iterator[Item]:
        paths, failed = self._shards(scan), 0
        has_file = storage.is_named(os.path.join(self.location, IGNORE_FILE))
        ignoring = Ignoring({self.location: self.ignore}).entering(self.location, has_file)
        for path in paths:
            if path != self.location and ignoring.covers(path, storage.is_folder(path)):
                continue
            try:
                shard = _remembered(path, scan.notes)
            except OSError as error:
                scan.unseen[path] = f"cannot be read ({error.strerror})"
                continue
            except SourceError as error:
                if isinstance(error.__cause__, ImportError) or (
                    path == self.location and storage.exists(path)
                ):
                    raise
                scan.unseen[path] = f"cannot be used ({str(error).replace(',', ';')})"
                continue
            if shard.damage or not shard.samples:
                scan.unseen[path] = shard.damage or "has no pictures"
            if shard.unreadable:
                scan.warnings.append(
                    f"{path}: the text of {len(shard.unreadable)} files, such as {shard.unreadable[0]}, "
                    "is left out, as it is not UTF-8, not a JSON object or not in a regular file"
                )
            failed += shard.failed
            items = self._items(path, shard.samples, scan) if shard.samples else ()
            yield from (item for item in items if not ignoring.covers(item.location, False))
        if paths:
            scan.notes.drop({name for name, _ in scan.notes.items()} - set(map(ascii, paths)))
        if failed:
            scan.warnings.append(
                f"{self.location}: {failed} of its rows have no picture, as img2dataset failed on them"
            )

    def _shards(self, scan: Scan) -> list[str]:
        if not storage.is_folder(self.location) or shard_at(self.location):
            return [self.location]
        shards: dict[str, None] = {}
        try:
            names = sorted(entry.name for entry in storage.entries(self.location))
        except OSError as error:
            scan.unseen[self.location] = f"cannot be read ({error.strerror})"
            return []
        for path in filterfalse(is_ignored, (os.path.join(self.location, name) for name in names)):
            if shard := shard_at(path):
                shards[shard] = None
            elif path.endswith(".parquet") or storage.is_folder(path) or may_be_a_picture(path):
                scan.unseen[path] = "is not a shard that can be read; add it by itself"
        if not shards:
            scan.unseen[self.location] = "has no shards, perhaps because its disk is unplugged"
        return list(shards)

    def _items(self, path: str, samples: list[Sample], scan: Scan) -> Iterator[Item]:
        records = (
            {name: cell for name, cell in each.cells.items() if name not in _DROPPED} for each in samples
        )
        table = table_of(path, enumerate(records, 1))
        roles = Roles(table, self.columns, scan.warnings, _UNSEARCHED)
        whole, seen = file_item(path, path), Counter[str]()
        for sample, row in zip(samples, table.rows, strict=True):
            location = f"{path}{os.sep}{sample.name}"
            file = whole if sample.origin else file_item(location, path)
            stem = os.path.splitext(os.path.basename(sample.name))[0]
            named = Description(
                {} if stem.isdigit() else {"name": [stem]}, modified=file.description.modified
            )
            yield roles.describe(Item(location, file.stamp, named, origin=sample.origin), row, seen[location])
            seen[location] += 1


def _remembered(path: str, notes: Notes) -> Shard:
    """A tar file has no table of contents, and a bucket is far, so one is kept until a shard changes."""
    if not (path.lower().endswith(".tar") or is_object(path)):
        return read_shard(path)
    stamp, kept = _stamp(path), notes.get(ascii(path))
    if kept and kept.pop("stamp") == stamp:
        return Shard(**kept | {"samples": list(map(Sample._make, kept["samples"]))})
    shard = read_shard(path)
    notes.put({ascii(path): vars(shard) | {"stamp": stamp}})
    return shard


def _stamp(shard: str) -> str:
    if not storage.is_folder(shard):
        return storage.stamp_of(shard)
    return digest_of({entry.name: storage.stamp_of(entry.path) for entry in storage.entries(shard)})


def claim(
    locations: list[str], options: Options, known: Mapping[str, Source]
) -> tuple[list[Source], list[str]]:
    """The sources that some of these locations make, and those locations."""
    roots = {location: root for location in locations if (root := _root_of(location, known))}
    sources: list[Source] = []
    for root in dict.fromkeys(roots.values()):
        earlier = source if isinstance(source := known.get(root), Dataset) else Dataset(root, Columns())
        ignore = earlier.ignore if options.ignore is None else tuple(options.ignore)
        sources.append(Dataset(root, options.columns.over(earlier.columns), ignore))
    return sources, list(roots)


def _root_of(location: str, known: Mapping[str, Source]) -> str | None:
    if location in known or is_url(location):
        return location if location in known else None
    if not (shard := shard_at(location)):
        return location if is_dataset_folder(location) else None
    folder = os.path.dirname(shard)
    return folder if isinstance(known.get(folder), Dataset) else shard


def restored(location: str, settings: dict[str, Any]) -> Source:
    return Dataset(location, Columns(**settings["columns"]), tuple(settings.get("ignore", ())))
