"""A manifest: a table in which each row names its picture by path or URL."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import unquote, urlsplit

from intently.core.columns import Columns
from intently.core.errors import SourceError
from intently.core.items import Description, Item
from intently.core.locations import is_object, is_url
from intently.core.reports import Skipped
from intently.sources import s3
from intently.sources.files import file_item
from intently.sources.roles import Roles
from intently.sources.source import Scan, digest_of
from intently.sources.storage import ABSENT, stamp_of
from intently.sources.tables.spellings import Spellings
from intently.sources.tables.table import Row, read_table


@dataclass(frozen=True, slots=True)
class Manifest:
    kind: ClassVar[str] = "manifest"

    location: str
    columns: Columns

    def settings(self) -> dict[str, Any]:
        return {"columns": self.columns.said()}

    def items(self, scan: Scan) -> Iterator[Item]:
        stamp, table = stamp_of(self.location), read_table(self.location)
        roles = Roles(table, self.columns, scan.warnings)
        if not roles.paths:
            raise SourceError(
                f"{self.location} has no path or url column (it has {', '.join(table.columns)}); "
                "name one with --path-column, or add it together with the folder that it describes"
            )
        root, seen = os.path.dirname(self.location), dict[str, int]()
        stamps = dict[str, str]()
        located = list(self._located(table.rows, roles.paths, stamps, scan))
        if ABSENT not in stamps.values():  # what becomes of such a row depends on the folders around it
            scan.digest = digest_of(stamps, self.settings(), stamp)
        for location, row in () if scan.is_repeated else located:
            item = _url_item(location) if is_url(location) else file_item(location, root, stamps[location])
            yield roles.describe(item, row, occurrence := seen.get(location, 0))
            seen[location] = occurrence + 1

    def _located(
        self, rows: list[Row], columns: list[str], stamps: dict[str, str], scan: Scan
    ) -> Iterator[tuple[str, Row]]:
        """The rows that name a picture, each with its location. Files' stamps go into `stamps`."""
        root, spellings = os.path.dirname(self.location), Spellings(scan.notes)
        for row in rows:
            named = row.cells.get(columns[0]) or next(filter(None, map(row.cells.get, columns)), None)
            if named is None or (is_object(named) and s3.has_credentials(named)):
                reason = s3.CREDENTIALS_IN_NAME if named else f"no {columns[0]}"
                scan.skipped.append(Skipped(f"{self.location}, line {row.line}", reason))
            elif is_url(named):
                yield named, row
            else:
                if (stamp := stamp_of(path := local_path(named, root))) == ABSENT and not is_object(path):
                    stamp = stamp_of(path := spellings.of(path))
                stamps[path] = stamp
                yield path, row
        spellings.save()


def local_path(cell: str, root: str) -> str:
    """The file or object that a cell names, relative to `root` unless it is absolute."""
    if is_object(cell):
        return cell
    if cell[:7].lower() == "file://":
        from urllib.request import url2pathname

        cell = url2pathname("/" + cell[7:].partition("/")[2])
    cell = cell.replace("\\", "/")
    if is_object(root):  # what a bucket holds names no file of this machine
        bucket, _, folder = root.removeprefix("s3://").partition("/")
        return f"s3://{bucket}/" + posixpath.normpath(posixpath.join("/", folder, cell)).lstrip("/")
    return os.path.normpath(os.path.join(root, os.path.expanduser(cell) if cell[:1] == "~" else cell))


def _url_item(url: str) -> Item:
    try:
        parts = urlsplit(url)
    except ValueError:  # fetching it will give the reason
        return Item(url, "", Description())
    folders, _, name = unquote(parts.path).rpartition("/")
    return Item(
        url, "", Description({"name": [os.path.splitext(name)[0]], "url": [f"{parts.hostname} {folders}"]})
    )


def restored(location: str, settings: dict[str, Any]) -> Manifest:
    return Manifest(location, Columns(**settings["columns"]))
