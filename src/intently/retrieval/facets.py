"""Counting results by year, folder, site or a column, and putting them in order of date."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.errors import QueryError
from intently.core.locations import is_object, is_url
from intently.core.results import SORTS, Count
from intently.retrieval.corpora.filters import BUILT_IN, Condition
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.scoring.field import Field
from intently.sources.tables.table import plain_name
from intently.store.catalogue.hiding import folded
from intently.store.derived.measures import Table

FACETS = {"year": "date", "folder": "folder", "site": "site", "orientation": "orientation"}  # and its filter

_MOST_VALUES = 200
_LONGEST_VALUE = 200


Labelling = Callable[[list[Any]], list[Sequence[str]]]  # from a table's values to the facet's for each


class Facets:
    """Serves one snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def filter_of(self, name: str) -> str:
        """The name of the filter that chooses among a facet's values."""
        if name in FACETS:
            return FACETS[name]
        column, shown = plain_name(name.removeprefix("column.")), self._snapshot.shown_columns
        if column not in map(plain_name, shown):
            raise QueryError(f"cannot count by {name!r}; choose from {', '.join([*FACETS, *shown])}")
        return f"column.{column}" if column in BUILT_IN else column

    def counts(self, name: str, matching: Field, allowed: Mask) -> list[Count]:
        """How many results have each value at an allowed place: the commonest first, or the latest year."""
        own_filter, filters = self.filter_of(name), self._snapshot.filters
        self._snapshot.checked(Condition(own_filter, "=", ""))
        if name in FACETS:
            tables, labelling = [filters.table(name)], _LABELLINGS.get(name, _as_they_are)
        else:
            tables, labelling = (
                filters.cells(filters.columns_called(name.removeprefix("column."))),
                self._spelled,
            )
        sizes = sorted(self._sizes(tables, labelling, matching, allowed).items(), reverse=name == "year")
        if name != "year":
            sizes.sort(key=lambda pair: -pair[1])
        if name in FACETS and name != "year" and sizes and filters.columns_called(name):
            own_filter = f"picture.{own_filter}"
        return [
            Count(value, size, f"{own_filter}={value}" + os.sep * (value != value.rstrip()))
            for value, size in sizes[:_MOST_VALUES]
        ]

    def days(self, sort: str) -> Floats | None:
        """For each place, a number that is higher the sooner it comes, or 0 if it has no date."""
        if sort not in SORTS:
            raise QueryError(f"there is no order {sort!r}; choose from {', '.join(SORTS)}")
        if sort == "relevance":
            return None
        table = self._snapshot.filters.table("first day")
        ranks = table.once(_ranks)
        days: Floats = (ranks if sort == "newest" else (len(ranks) - ranks) * (ranks > 0)).take(table.codes)
        return days

    def _sizes(
        self, tables: list[Table], labelling: Labelling, matching: Field, allowed: Mask
    ) -> dict[str, int]:
        candidates = self._snapshot.candidates
        chosen = candidates.select(matching.candidates)
        weights = np.append(matching.weights, matching.weights[chosen.owners]) * allowed[chosen.places]
        codes, values, sizes = [], list[Any](), list[Ints]()
        for table in tables:  # as one table, which has each place once for each
            codes.append(table.codes[chosen.places].astype(np.intp) + len(values))
            values, sizes = values + table.values, [*sizes, table.sizes]
        coded, weights = np.concatenate(codes), np.tile(weights, len(tables))
        totals = np.bincount(coded, weights, len(values))
        used = [code for code in np.flatnonzero(totals).tolist() if values[code] is not None]
        used.sort(key=(-np.concatenate(sizes)).__getitem__)
        labels = dict(zip(used, labelling([values[code] for code in used]), strict=True))
        counts = Counter[str]()
        if candidates.has_followers:  # a result counts once, however many of its places have the value
            groups = np.tile(candidates.groups[chosen.places], len(tables))
            counts.update(
                _distinct(labels, len(values), coded[weights > 0], groups[weights > 0], weights[weights > 0])
            )
        else:
            for code, own in labels.items():
                counts.update(dict.fromkeys(own, totals[code]))
        return {label: round(count) for label, count in counts.items() if label}

    def _spelled(self, commonest_first: list[str]) -> list[Sequence[str]]:
        """Cells that the filter takes for equal count as one."""
        spellings = dict[str, str]()
        return [
            [spellings.setdefault(folded(cell), cell)]
            if len(cell) <= _LONGEST_VALUE and self._snapshot.can_show(cell)
            else []
            for cell in commonest_first
        ]


def _distinct(
    labels: dict[int, Sequence[str]], length: int, codes: Ints, groups: Ints, weights: Floats
) -> dict[str, float]:
    """By label, the weights of the groups that have it, each once."""
    in_order = dict(sorted(labels.items()))
    names, numbers = np.unique(np.array([*chain(*in_order.values())], object), return_inverse=True)
    counts = np.zeros(length, np.intp)
    counts[list(in_order)] = list(map(len, in_order.values()))
    at = np.repeat(np.arange(len(codes)), counts[codes])
    own = numbers[np.arange(len(at)) + (counts.cumsum()[codes] - counts[codes].cumsum())[at]]
    firsts = np.unique(groups[at] * len(names) + own, return_index=True)[1]
    return dict(zip(names, np.bincount(own[firsts], weights[at[firsts]], len(names)).tolist(), strict=True))


def _as_they_are(values: list[str]) -> list[Sequence[str]]:
    return [[value] for value in values]


def _years(periods: list[str]) -> list[Sequence[str]]:
    return [
        [f"{year:04}" for year in range(int(each[:4]), int(each[4:]) + 1)] if len(each) == 8 else []
        for each in periods
    ]


def _subfolders(folders: list[str]) -> list[Sequence[str]]:
    """Merge the folders into the branches of the deepest one that holds all. Its own files get none."""
    shared = os.path.commonprefix([folder for folder in folders if not is_url(folder)])  # noqa: RUF071
    start = max(shared.rfind("/"), shared.rfind(os.sep)) + 1

    def branch(folder: str) -> str:
        separator, least = ("/", len("s3://")) if is_object(folder) else (os.sep, 1)
        return "" if is_url(folder) else folder[: max(folder.find(separator, max(start, least)), 0)]

    branches = map(branch, folders)
    # A name that is not valid text could not be sent back as a filter.
    return [[each] if each.encode(errors="replace").decode() == each else [] for each in branches]


def _ranks(days: list[str | None]) -> Floats:
    return np.unique(["", *(day or "" for day in days[1:])], return_inverse=True)[1].astype(float)


_LABELLINGS: dict[str, Labelling] = {"year": _years, "folder": _subfolders}
