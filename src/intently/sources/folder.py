"""A folder, or a single file, with any catalogues that describe it."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

from intently.core.columns import Columns
from intently.core.errors import SourceError
from intently.core.items import Item
from intently.core.locations import is_within
from intently.sources.files import file_item, walk
from intently.sources.ignoring import Patterns
from intently.sources.join import Join, Joined
from intently.sources.sidecars import is_sidecar, with_sidecars
from intently.sources.source import Scan, digest_of
from intently.sources.storage import exists, is_folder, stamp_of
from intently.sources.tables.table import is_table


@dataclass(frozen=True, slots=True)
class Folder:
    kind: ClassVar[str] = "folder"

    location: str
    joins: tuple[Join, ...] = ()
    ignored: Patterns = field(default_factory=dict)

    def settings(self) -> dict[str, Any]:
        joins = [[join.catalogue, join.folder, join.columns.said()] for join in self.joins]
        return {"joins": joins, "ignored": self.ignored}

    def items(self, scan: Scan) -> Iterator[Item]:
        # Whether a name is ambiguous depends on all the files of a join, so a part grows to hold them.
        part = scan.part or self.location
        scan.part = part = min(
            [part, *(join.folder for join in self.joins if is_within(part, join.folder))], key=len
        )
        stamps = {file: stamp_of(file) for file in walk(part, scan.unseen, self.ignored, self.location)}
        joins = [join for join in self.joins if is_within(join.folder, part)] if stamps else []
        if is_walked := is_folder(part):
            scan.digest = digest_of(
                stamps, part, self.settings(), scan.unseen, [stamp_of(j.catalogue) for j in joins]
            )
            if scan.is_repeated:
                return
        met = [file for file in stamps if not is_table(file)]
        files, sidecars = [file for file in met if not is_sidecar(file)], list(filter(is_sidecar, met))
        joined = [_joined(join, files, scan.warnings) for join in joins]
        scan.joins += [each.report for each in joined]
        bare = (file_item(file, self.location, stamps[file]) for file in files)
        warned = len(scan.warnings)
        for item in with_sidecars(bare, sidecars if is_walked else None, scan.warnings, scan.notes):
            rows = [(each.roles, row) for each in joined for row in each.rows.get(item.location, ())]
            if not rows:
                yield item
            for number, (roles, row) in enumerate(rows):
                yield roles.describe(item, row, number, is_joined=True)
        if len(scan.warnings) > warned:  # a sidecar may be readable next time, with the same stamp
            scan.digest = None


def _joined(join: Join, files: list[str], warnings: list[str]) -> Joined:
    if not exists(join.catalogue):
        raise SourceError(
            f"the catalogue of {join.folder} is missing; put it back, "
            f"or run: intently remove {shlex.quote(join.catalogue)}"
        )
    return Joined(join, files, warnings)


def restored(location: str, settings: dict[str, Any]) -> Folder:
    joins = (Join(catalogue, folder, Columns(**said)) for catalogue, folder, said in settings["joins"])
    return Folder(location, tuple(joins), settings.get("ignored", {}))
