"""A folder, or a single file, with any catalogues that describe it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from intently.core.columns import Columns
from intently.core.errors import SourceError
from intently.core.items import Item
from intently.core.locations import is_within
from intently.sources.files import file_item, walk
from intently.sources.join import Join, Joined
from intently.sources.source import Scan
from intently.sources.table import is_table


@dataclass(frozen=True, slots=True)
class Folder:
    kind: ClassVar[str] = "folder"

    location: str
    joins: tuple[Join, ...] = ()

    def settings(self) -> dict[str, Any]:
        return {"joins": [[join.catalogue, join.folder, join.columns.said()] for join in self.joins]}

    @classmethod
    def restored(cls, location: str, settings: dict[str, Any]) -> "Folder":
        joins = (Join(catalogue, folder, Columns(**said)) for catalogue, folder, said in settings["joins"])
        return cls(location, tuple(joins))

    def items(self, scan: Scan) -> Iterator[Item]:
        # Whether a name is ambiguous depends on all the files of a join, so a part grows to hold them.
        part = scan.part or self.location
        scan.part = part = min(
            [part, *(join.folder for join in self.joins if is_within(part, join.folder))], key=len
        )
        files: Iterable[str] = (file for file in walk(part, scan.unseen) if not is_table(file))
        joined = []
        if joins := [join for join in self.joins if is_within(join.folder, part)]:
            for join in joins:
                if not os.path.exists(join.catalogue):
                    raise SourceError(
                        f"the catalogue of {join.folder} is missing; put it back, "
                        f"or run: intently remove {join.catalogue}"
                    )
            files = list(files)
            joined = [Joined(join, files, scan.warnings) for join in joins]
            scan.joins += [each.report for each in joined]
        for file in files:
            item = file_item(file, self.location)
            rows = [(each.roles, row) for each in joined for row in each.rows.get(file, ())]
            yield from [
                roles.describe(item, row, n, is_joined=True) for n, (roles, row) in enumerate(rows)
            ] or [item]
