"""Counting results by year, folder, site or a column, and putting them in order of date."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, takewhile
from pathlib import PurePath

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.errors import QueryError
from intently.core.results import SORTS, Count
from intently.retrieval.filters import BUILT_IN, Condition, host_of
from intently.retrieval.snapshot import Snapshot
from intently.sources.tables.table import plain_name
from intently.store.hiding import folded

FACETS = {"year": "date", "folder": "folder", "site": "site", "orientation": "orientation"}  # and its filter

_MOST_VALUES = 200
_LONGEST_VALUE = 200


@dataclass(frozen=True, slots=True)
class _Table:
    """Which places have which values. A place may have several."""

    values: list[str]
    places: Ints
    codes: Ints


class Facets:
    """Serves one snapshot, and reads each of its tables when that is first needed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._tables = snapshot, dict[str, _Table]()

    def filter_of(self, name: str) -> str:
        """The name of the filter that chooses among a facet's values."""
        if name in FACETS:
            return FACETS[name]
        column, shown = plain_name(name.removeprefix("column.")), self._snapshot.shown_columns
        if column not in map(plain_name, shown):
            raise QueryError(f"cannot count by {name!r}; choose from {', '.join([*FACETS, *shown])}")
        return f"column.{column}" if column in BUILT_IN else column

    def counts(self, name: str, places: Mask) -> list[Count]:
        """How many results have each value at these places: the commonest first, or the latest year."""
        own_filter = self.filter_of(name)
        self._snapshot.checked(Condition(own_filter, "=", ""))
        if name not in self._tables:
            self._tables[name] = self._table(self._places_by_value(name))
        table, candidates = self._tables[name], self._snapshot.candidates
        inside = places[table.places]
        values, codes = table.values, table.codes[inside]
        if name == "folder":
            values, codes = _subfolders(values, codes)
        groups = candidates.groups[candidates.of_place[table.places[inside]]]
        found, sizes = np.unique(
            np.unique(codes * len(candidates) + groups) // max(len(candidates), 1), return_counts=True
        )
        order = np.argsort(-(found if name == "year" else sizes), kind="stable")[: _MOST_VALUES + 1]
        if name == "folder":  # a name that is not valid text could not be sent back as a filter
            values = [each if each.encode(errors="replace").decode() == each else "" for each in values]
        if name in FACETS and name != "year" and len(found) and self._snapshot.filters.columns_called(name):
            own_filter = f"picture.{own_filter}"
        counted = [
            (values[code], size) for code, size in zip(found[order], sizes[order].tolist(), strict=True)
        ]
        return [
            Count(value, size, f"{own_filter}={value}" + os.sep * (value != value.rstrip()))
            for value, size in counted
            if value
        ][:_MOST_VALUES]

    def days(self, sort: str) -> Floats | None:
        """For each place, a number that is higher the sooner it comes, or 0 if it has no date."""
        if sort not in SORTS:
            raise QueryError(f"there is no order {sort!r}; choose from {', '.join(SORTS)}")
        if sort == "relevance":
            return None
        table, days = self._first_days, np.zeros(len(self._snapshot.revision.places))
        days[table.places] = table.codes + 1 if sort == "newest" else len(table.values) - table.codes
        return days

    @cached_property
    def _first_days(self) -> _Table:
        return self._table({day: rows for day, rows in self._by("first day").items() if day})

    def _by(self, measure: str) -> Mapping[str, list[int]]:
        return self._snapshot.filters.by_measure(measure)

    def _places_by_value(self, name: str) -> Mapping[str, list[int]]:
        if name == "year":
            return _regrouped(
                (f"{year:04}", rows)
                for years, rows in self._by("years").items()
                if len(years) == 8
                for year in range(int(years[:4]), int(years[4:]) + 1)
            )
        if name == "site":
            return _regrouped((host_of(os.fsdecode(url)), rows) for url, rows in self._by("url").items())
        if name == "folder":
            paths = self._by("path").items()
            return _regrouped((os.path.dirname(os.fsdecode(path)), rows) for path, rows in paths)
        if name == "orientation":
            return self._by(name)
        columns = self._snapshot.filters.columns_called(name.removeprefix("column."))
        cells, spellings = self._snapshot.filters.by_cell(columns), dict[str, str]()
        return _regrouped(
            (spellings.setdefault(folded(cell), cell), rows)  # as the filter compares them
            for cell, rows in sorted(cells.items(), key=lambda pair: -len(pair[1]))
            if len(cell) <= _LONGEST_VALUE and self._snapshot.can_show(cell)
        )

    def _table(self, rows_by_value: Mapping[str, list[int]]) -> _Table:
        values = sorted(rows_by_value)
        rows = np.fromiter(chain.from_iterable(map(rows_by_value.__getitem__, values)), np.int64)
        codes = np.repeat(
            np.arange(len(values)), np.array([len(rows_by_value[each]) for each in values], int)
        )
        is_known = np.isin(rows, self._snapshot.revision.places["row"])
        return _Table(values, self._snapshot.positions(rows[is_known]), codes[is_known])


def _regrouped(pairs: Iterable[tuple[str, list[int]]]) -> dict[str, list[int]]:
    groups = defaultdict[str, list[int]](list)
    for value, rows in pairs:
        groups[value] += rows
    return groups


def _subfolders(folders: list[str], codes: Ints) -> tuple[list[str], Ints]:
    """Merge the folders into the branches of the deepest one that holds them all. Its own files get ""."""
    used, numbers = np.unique(codes, return_inverse=True)
    parts = [PurePath(folders[code]).parts for code in used]
    shared = sum(1 for _ in takewhile(lambda names: len(set(names)) == 1, zip(*parts, strict=False)))
    branches = [os.path.join(*each[: shared + 1]) if len(each) > shared else "" for each in parts]
    values = sorted(set(branches))
    positions = {value: position for position, value in enumerate(values)}
    return values, np.array([positions[each] for each in branches], int)[numbers]
