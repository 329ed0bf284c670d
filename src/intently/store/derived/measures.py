"""What filters and facets ask of every place, such as its day or its cell in a column.

A table is read from the catalogue when it is first needed. It is then kept among the derived files, and only
the places that change are read again.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import numpy as np

from intently.core.arrays import Ints, Mask, taken
from intently.store.catalogue.reader import Catalogue
from intently.store.derived.mapped import DAMAGE, Mapped, write_mapped
from intently.store.derived.places import Places

TABLE = "table-"
_BATCH = 5000  # places at a time, between which searches can use the catalogue

Read = TypeVar("Read")


def hostname_of(url: str) -> str:
    """Without its port."""
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _folder_of(location: str) -> str:
    """With the separator that ends it."""
    return location[: max(location.rfind("/"), location.rfind(os.sep)) + 1]


_FROM_LOCATIONS: dict[str, Callable[[str], str]] = {"site": hostname_of, "folder": _folder_of, "source": str}


@dataclass(frozen=True)
class Table:
    values: list[Any]  # the first is None
    codes: Ints  # for each place, the position of its value
    _read: dict[object, Any] = field(default_factory=dict)

    def once(self, read: Callable[[list[Any]], Read]) -> Read:
        """What `read` makes of the values."""
        if read not in self._read:
            self._read[read] = read(self.values)
        found: Read = self._read[read]
        return found

    def where(self, meets: Callable[[Any], object]) -> Mask:
        return self.places([code for code, value in enumerate(self.values) if code and meets(value)])

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.values))

    def places(self, codes: Ints | list[int]) -> Mask:
        """Those that have one of these values."""
        is_wanted = np.zeros(len(self.values), bool)
        is_wanted[codes] = True
        return self.codes == codes[0] if len(codes) == 1 else taken(is_wanted, self.codes)


@dataclass(frozen=True, slots=True)
class Measures:
    """Serves one edition of the table of places. Within a lineage, places keep their positions."""

    folder: Path
    places: Places
    lineage: str
    edition: int

    def table(self, catalogue: Catalogue, measure: str) -> Table:
        path = self.folder / f"{TABLE}{hashlib.sha256(ascii(measure).encode()).hexdigest()[:32]}"
        table, edition = self._read(path)
        if edition < self.edition:
            table = self._updated(table, edition, catalogue, measure)
            with suppress(OSError):  # a full or read-only disk costs only time
                self._write(path, measure, table)
        return Table(table.values, table.codes[: len(self.places["row"])])

    def refresh(self, catalogue: Catalogue) -> None:
        """Bring all that are kept up to date, so that none holds what was removed."""
        for path in self.folder.glob(f"{TABLE}*"):
            table, edition = self._read(path)
            if edition < 0:
                path.unlink(missing_ok=True)
            elif edition < self.edition:
                measure = Mapped(path).header["measure"]
                self._write(path, measure, self._updated(table, edition, catalogue, measure))

    def _read(self, path: Path) -> tuple[Table, int]:
        with suppress(*DAMAGE):
            if (file := Mapped(path)).header["lineage"] == self.lineage:
                codes = file.arrays["codes"].copy()  # Windows cannot replace a file that is mapped
                return Table(file.header["values"], codes), file.header["edition"]
        return Table([None], np.zeros(0, np.uint8)), -1

    def _write(self, path: Path, measure: str, table: Table) -> None:
        header = {
            "measure": measure,
            "lineage": self.lineage,
            "edition": self.edition,
            "values": table.values,
        }
        write_mapped(path, header, {"codes": table.codes})

    def _updated(self, old: Table, edition: int, catalogue: Catalogue, measure: str) -> Table:
        rows, stale = self.places["row"], np.flatnonzero(self.places["changed"] > edition)
        codes, numbers = np.zeros(len(rows), np.intp), {value: at for at, value in enumerate(old.values)}
        codes[: len(old.codes)] = old.codes
        for start in range(0, len(stale), _BATCH):
            batch = stale[start : start + _BATCH]
            found = catalogue.measured(measure, rows[batch])
            if part_of := _FROM_LOCATIONS.get(measure):
                found = {row: part_of(os.fsdecode(location)) for row, location in found.items() if location}
            codes[batch] = [numbers.setdefault(found.get(row), len(numbers)) for row in rows[batch].tolist()]
        is_used = np.bincount(codes, minlength=len(numbers)) > 0
        is_used[0] = True
        values = [value for value, is_kept in zip(numbers, is_used.tolist(), strict=True) if is_kept]
        return Table(values, (is_used.cumsum() - 1).astype(np.min_scalar_type(len(values)))[codes])
