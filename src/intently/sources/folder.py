"""A folder, or a single file, with any catalogues that describe it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from intently.core.columns import Columns
from intently.core.errors import SourceError
from intently.core.items import Item
from intently.core.locations import is_within
from intently.sources.files import file_item, walk
from intently.sources.join import Join, Joined
from intently.sources.sidecars import is_sidecar, with_sidecars
from intently.sources.source import Scan
from intently.sources.table import is_table


@dataclass(frozen=True, slots=True)
class Folder:
    kind: ClassVar[str] = "folder"

    location: str
    joins: tuple[Join, ...] = ()

    def settings(self) -> dict[str, Any]:
        return {"joins": [[join.catalogue, join.folder, join.columns.said()] for join in self.joins]}

    def items(self, scan: Scan) -> Iterator[Item]:
        # Whether a name is ambiguous depends on all the files of a join, so a part grows to hold them.
        part = scan.part or self.location
        scan.part = part = min(
            [part, *(join.folder for join in self.joins if is_within(part, join.folder))], key=len
        )
        met = [file for file in walk(part, scan.unseen) if not is_table(file)]
        files, sidecars = [file for file in met if not is_sidecar(file)], list(filter(is_sidecar, met))
        joined = []
        if joins := [join for join in self.joins if is_within(join.folder, part)]:
            for join in joins:
                if not os.path.exists(join.catalogue):
                    raise SourceError(
                        f"the catalogue of {join.folder} is missing; put it back, "
                        f"or run: intently remove {join.catalogue}"
                    )
            joined = [Joined(join, files, scan.warnings) for join in joins]
            scan.joins += [each.report for each in joined]
        bare = (file_item(file, self.location) for file in files)
        for item in with_sidecars(bare, sidecars if os.path.isdir(part) else None, scan.warnings, scan.notes):
            file = item.location
            rows = [(each.roles, row) for each in joined for row in each.rows.get(file, ())]
            yield from [
                roles.describe(item, row, n, is_joined=True) for n, (roles, row) in enumerate(rows)
            ] or [item]


def restored(location: str, settings: dict[str, Any]) -> Folder:
    joins = (Join(catalogue, folder, Columns(**said)) for catalogue, folder, said in settings["joins"])
    return Folder(location, tuple(joins))
