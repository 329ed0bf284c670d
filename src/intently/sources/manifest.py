"""A manifest: a table in which each row names its picture by path or URL."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import unquote, urlsplit

from intently.core.columns import Columns
from intently.core.errors import SourceError
from intently.core.items import Description, Item
from intently.core.locations import is_url
from intently.core.reports import Skipped
from intently.sources.files import ABSENT, file_item
from intently.sources.source import Scan
from intently.sources.tables.roles import Roles
from intently.sources.tables.spellings import Spellings
from intently.sources.tables.table import read_table


@dataclass(frozen=True, slots=True)
class Manifest:
    kind: ClassVar[str] = "manifest"

    location: str
    columns: Columns

    def settings(self) -> dict[str, Any]:
        return {"columns": self.columns.said()}

    def items(self, scan: Scan) -> Iterator[Item]:
        table = read_table(self.location)
        roles = Roles(table, self.columns, scan.warnings)
        if not roles.paths:
            raise SourceError(
                f"{self.location} has no path or url column (it has {', '.join(table.columns)}); "
                "name one with --path-column, or add it together with the folder that it describes"
            )
        root, seen, spellings = os.path.dirname(self.location), Counter[str](), Spellings(scan.notes)
        for row in table.rows:
            named = next((row.cells[column] for column in roles.paths if column in row.cells), None)
            if named is None:
                scan.skipped.append(Skipped(f"{self.location}, line {row.line}", f"no {roles.paths[0]}"))
                continue
            item = _url_item(named) if is_url(named) else file_item(local_path(named, root), root)
            if item.stamp == ABSENT:
                item = file_item(spellings.of(item.location), root)
            yield roles.describe(item, row, seen[item.location])
            seen[item.location] += 1
        spellings.save()


def local_path(cell: str, root: str) -> str:
    """The file that a cell names, relative to `root` unless it is absolute."""
    if cell.lower().startswith("file://"):
        from urllib.request import url2pathname

        cell = url2pathname("/" + cell[7:].partition("/")[2])
    return os.path.normpath(os.path.join(root, os.path.expanduser(cell.replace("\\", "/"))))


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
