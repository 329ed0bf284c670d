"""Filters, such as `date>=2020`, `orientation=portrait` or `artist=Monet`, which choose among places."""

import json
import operator
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Floats, Mask, positions_of
from intently.core.dates import period_of
from intently.core.errors import QueryError
from intently.core.locations import folder_prefix, is_url, location_of, spellings_of
from intently.core.memo import Recent
from intently.core.numbers import numbers_of
from intently.sources.tables.table import is_table, plain_name
from intently.store.catalogue.hiding import folded
from intently.store.catalogue.reader import CELL, Catalogue
from intently.store.catalogue.targets import places_of_pages, sources_under
from intently.store.derived.measures import Measures, Table, hostname_of

_MOST_TABLES = 64
_CONDITION = re.compile(r"([^<>=!]+)(!=|<=|>=|==?|<|>)(.*)", re.DOTALL)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(|px|mp|b|kb|mb|gb)")
_YEARS = re.compile(r"\d{4}('?s| ?[-–] ?\d{4}|–\d\d)")
_UNITS = {"kb": 1e3, "mb": 1e6, "gb": 1e9}
_SIZES = ("width", "height", "megapixels", "filesize")
_ORIENTATIONS = ("landscape", "portrait", "square")
BUILT_IN = ("in", "folder", "site", "date", "orientation", *_SIZES)
CONCEPT = "concept"  # a filter too, but one that needs the model: see `Book`


@dataclass(frozen=True, slots=True)
class Condition:
    name: str
    comparison: str
    value: str


class Scope(Condition):
    """One that the server itself sets, and so applies to visitors too."""


Where = str | Iterable[str | Condition] | Mapping[str, Any]


def conditions_of(where: Where | None) -> list[Condition]:
    """Read "name>=value" strings, or a mapping from names to a value or to a list of alternatives."""
    if isinstance(where, Mapping):
        lists = {
            name: value if isinstance(value, list | tuple | set) else [value] for name, value in where.items()
        }
        if empty := [name for name, values in lists.items() if not values]:
            raise QueryError(f"the filter {empty[0]!r} has no value")
        return [Condition(name, "=", str(value)) for name, values in lists.items() for value in values]
    return list(map(_condition, [where] if isinstance(where, str) else where or ()))


def _condition(text: str | Condition) -> Condition:
    if isinstance(text, Condition):
        return text
    if not (found := _CONDITION.fullmatch(text)):
        raise QueryError(f"{text!r} is not a filter; write it as in date>=2020 or orientation=portrait")
    return Condition(found[1].strip(), found[2].replace("==", "="), found[3].strip())


def prefixed(name: str) -> tuple[str, str]:
    """Split off the "picture" or "column" that says which of two filters is meant."""
    prefix, _, rest = name.partition(".")
    return (prefix, rest) if prefix in ("picture", "column") and rest else ("", name)


class Filters:
    """Finds the places that meet a condition. It serves one revision."""

    def __init__(self, catalogue: Catalogue, measures: Measures) -> None:
        self._catalogue, self._rows = catalogue, measures.places["row"]
        self._measures, self._tables = measures, Recent[str, Table](_MOST_TABLES)

    def table(self, measure: str) -> Table:
        return self._tables.get(measure, lambda: self._measures.table(self._catalogue, measure))

    def cells(self, columns: Iterable[str]) -> list[Table]:
        return [self.table(CELL + column) for column in columns]

    def columns(self, part: Literal["fields", "private"]) -> list[str]:
        """The columns that some table has as public ones, or as private ones."""
        return self.table(part).once(_names)

    def places(self, name: str, comparison: str, value: str) -> Mask:
        """`comparison` is "=" or an order. With "=", the value may be a range, as in 2019..2021."""
        built_in, columns = self._meaning(name)
        if built_in in ("in", "folder", "site", "orientation"):
            if comparison != "=":
                raise QueryError(f"{name} takes = or !=, not {comparison}")
            return self._equal(built_in, value)
        bounds = _range(value) if comparison == "=" else []
        if built_in == "date":
            sides = (">=", "<=") if comparison == "=" else (comparison,)
            found = [self._dated(*bound) for bound in bounds or [(side, value) for side in sides]]
        elif built_in:
            found = [self._sized(built_in, *bound) for bound in bounds or [(comparison, value)]]
        elif bounds and None not in numbers_of(end for _, end in bounds).values():
            found = [self._with_cell(columns, *bound) for bound in bounds]
        else:
            found = [self._with_cell(columns, comparison, value)]
        return reduce(operator.and_, found)

    def columns_called(self, name: str) -> tuple[str, ...]:
        return tuple(column for column in self._columns() if plain_name(column) == plain_name(name))

    def _columns(self) -> list[str]:
        return sorted({*self.columns("fields"), *self.columns("private")})

    def _meaning(self, name: str) -> tuple[str, tuple[str, ...]]:
        """A name is that of a built-in filter or of some columns. Where it is both, a prefix settles it."""
        prefix, name = prefixed(name)
        built_in = plain_name(name) if plain_name(name) in BUILT_IN and prefix != "column" else ""
        if built_in and (prefix or built_in in ("in", "date")):  # a column named date is the date
            return built_in, ()
        columns = self.columns_called(name)
        if built_in and columns:
            raise QueryError(f"{name} is a column too; say picture.{name} or column.{name}")
        if not built_in and not columns:
            known = ", ".join([*BUILT_IN, CONCEPT, *self._columns()])
            raise QueryError(f"there is no filter {name!r}; choose from {known}")
        return built_in, columns

    def _equal(self, name: str, value: str) -> Mask:
        if name == "orientation":
            if value.lower() not in _ORIENTATIONS:
                raise QueryError(f"an orientation is one of {', '.join(_ORIENTATIONS)}, not {value!r}")
            return self.table(name).where(value.lower().__eq__)
        if name == "site":
            site = "." + hostname_of(value if "//" in value else f"//{value}")
            return self.table(name).where(lambda host: f".{host}".endswith(site))
        if "\0" in value:
            raise QueryError("a path cannot hold a NUL character")
        location, meets = location_of(value), np.zeros(len(self._rows), bool)
        rows = self._catalogue.places_at(value)
        if name == "in":
            rows += places_of_pages(self._catalogue, value)
            for source in sources_under(self._catalogue, value):
                meets |= self.table("source").where(source.__eq__)
            if is_table(location):
                meets |= self.table("catalogue").where(location.__eq__)
        prefixes = tuple(map(folder_prefix, spellings_of(value)))
        meets |= self.table("folder").where(lambda folder: folder.startswith(prefixes))
        meets[positions_of(np.array(rows, np.int64), self._rows)] = True
        if not (meets.any() or is_url(location) or os.path.exists(location)):
            raise QueryError(f"there is no {location}, on the disk or in the index")
        return meets

    def _dated(self, comparison: str, value: str) -> Mask:
        """A place meets a condition if any day of its period does."""
        period = period_of(value)
        is_span = period and period[0][:4] != period[1][:4] and _YEARS.fullmatch(value)
        if period is None or not (is_span or period[0].startswith(value)):
            raise QueryError(f"{value!r} is not a clear date; write it as 1920s, 2024, 2024-03 or 2024-03-01")
        table = self.table("last day" if ">" in comparison else "first day")
        days, bound = table.once(_texts), period[comparison in ("<=", ">")]
        return table.places(np.flatnonzero((days != "") & _COMPARISONS[comparison](days, bound)))

    def _sized(self, name: str, comparison: str, value: str) -> Mask:
        if not (found := _SIZE.fullmatch(value.lower())):
            raise QueryError(f"{name} takes a number, such as 1200 or 2.5MB, not {value!r}")
        bound, table = float(found[1]) * _UNITS.get(found[2], 1), self.table(name)
        compare = _COMPARISONS.get(comparison, partial(np.isclose, rtol=1e-9))
        return table.places(np.flatnonzero(compare(table.once(_sizes), bound)))

    def _with_cell(self, columns: tuple[str, ...], comparison: str, value: str) -> Mask:
        tables = self.cells(columns)
        if comparison == "=":
            found = (table.places(table.once(_by_folded).get(folded(value), [])) for table in tables)
            return reduce(operator.or_, found)
        compare, bound = _COMPARISONS[comparison], numbers_of([value])[value]
        if bound is None:
            raise QueryError(f"{columns[0]}{comparison} takes a number, not {value!r}")
        return reduce(
            operator.or_,
            (each.places(np.flatnonzero(compare(each.once(_numbers), bound))) for each in tables),
        )


def _range(value: str) -> list[tuple[str, str]]:
    """The bounds of "low..high", either end of which may be open. Nothing if the value is no range."""
    low, dots, high = value.partition("..")
    return [(side, end.strip()) for side, end in ((">=", low), ("<=", high)) if dots and end]


def _names(values: list[Any]) -> list[str]:
    return sorted({name for names in values[1:] for name in json.loads(names)})


def _texts(values: list[Any]) -> NDArray[np.str_]:
    return np.array(["", *values[1:]])


def _sizes(values: list[Any]) -> Floats:
    return np.array(values, float)


def _numbers(cells: list[Any]) -> Floats:
    return np.array([None, *numbers_of(cells[1:]).values()], float)


def _by_folded(cells: list[Any]) -> dict[str, list[int]]:
    codes = defaultdict(list)
    for code, cell in enumerate(cells[1:], 1):
        codes[folded(cell)].append(code)
    return codes
