"""Logs that are tables: delimited text, which streams, Parquet and xlsx."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice

from intently.clicks.imports.formats.clickture import CLICKTURE_ROLES, is_clickture
from intently.clicks.imports.formats.records import Broken, BrokenError, Line
from intently.clicks.imports.formats.rows import Pseudonym, Rows, roles_in
from intently.clicks.imports.formats.text import NOT_UTF8, TOO_LONG, is_valid
from intently.core.errors import SourceError
from intently.sources.tables import parquet
from intently.sources.tables.delimited import DELIMITERS
from intently.sources.tables.headers import HEAD_ROWS
from intently.sources.tables.workbook import read_sheets

Cells = Iterable[tuple[int, list[str] | Broken]]  # rows with their lines


class Tables:
    def __init__(self, name: str, said: Mapping[str, str], pseudonym: Pseudonym) -> None:
        self._name, self._said, self._pseudonym = name, said, pseudonym

    def delimited(self, lines: Iterator[str | None]) -> Iterator[Line]:
        head = list(islice(lines, HEAD_ROWS))
        lines = chain(head, lines)
        splits = {each: list(_split(head, each, is_quoted=True)) for each in DELIMITERS}
        for delimiter, rows in splits.items():
            if self._header_in(rows):
                return self._under_header(_split(lines, delimiter, is_quoted=True))
        if self._said and all(name.isdecimal() for name in self._said.values()):
            widest = max(splits, key=lambda each: sum(line.count(each) for line in head if line))
            roles = {role: int(number) - 1 for role, number in self._said.items()}
            if {"query", "item"} <= roles.keys():
                return self._rows(_split(lines, widest, is_quoted=widest != "\t"), roles)
        if not self._said and is_clickture([line for line in head if line and line.strip()]):
            return self._rows(_split(lines, "\t", is_quoted=False), CLICKTURE_ROLES, len(CLICKTURE_ROLES))
        raise self._refusal()

    def workbook(self) -> Iterator[Line]:
        sheets = (sheet for sheet in read_sheets(self._name) if self._header_in(sheet[:HEAD_ROWS]))
        return self._under_header(next(sheets, []))

    def parquet(self) -> Iterator[Line]:
        with parquet.opened(self._name) as file:
            records = parquet.records_of(file)
            if first := next(records, None):
                rows = (list(record.values()) for record in chain([first], records))
                yield from self._under_header(enumerate(chain([list(first)], rows)))

    def _header_in(self, rows: Cells) -> list[str] | None:
        """The first row that names a query, an item, and every column that was asked for."""
        needed = {"query", "item", *self._said}
        if self._said and all(name.isdecimal() for name in self._said.values()) and len(self._said) > 1:
            return None
        filled = (cells for _, cells in rows if isinstance(cells, list))
        return next((cells for cells in filled if needed <= roles_in(cells, self._said).keys()), None)

    def _under_header(self, rows: Cells) -> Iterator[Line]:
        rows = iter(rows)
        if not (header := self._header_in(islice(rows, HEAD_ROWS))):
            raise self._refusal()
        below = (row for row in rows if row[1] != header)  # files joined end to end repeat their header
        return self._rows(below, roles_in(header, self._said), len(header))

    def _rows(self, rows: Cells, roles: Mapping[str, int], width: int | None = None) -> Iterator[Line]:
        read = Rows(roles, self._pseudonym).read
        for line, cells in rows:
            try:
                if width and isinstance(cells, list) and len(cells) > width and any(cells[width:]):
                    raise BrokenError("the row has more cells than the table has columns")
                yield line, read(cells) if isinstance(cells, list) else (cells,)
            except BrokenError as error:
                yield line, (Broken(str(error)),)

    def _refusal(self) -> SourceError:
        said = {role: repr(name) for role, name in self._said.items()}
        wanted = " and ".join(({"query": "a query", "item": "an item"} | said).values())
        return SourceError(
            f"{self._name} is not UBI, Metarank or Clickture, and has no header with {wanted}; "
            "name its columns, as in --column query=NAME --column item=NAME"
        )


def _split(
    lines: Iterable[str | None], delimiter: str, is_quoted: bool
) -> Iterator[tuple[int, list[str] | Broken]]:
    """A row is one line, so that a stray quote cannot swallow the rows below it."""
    for number, line in enumerate(lines, 1):
        if line is None or not (line.isascii() or is_valid(line)):
            yield number, NOT_UTF8 if line else TOO_LONG
            continue
        cells = line.lstrip("\ufeff").split(delimiter)
        if is_quoted and '"' in line:
            try:
                cells = next(
                    csv.reader([line.rstrip()], delimiter=delimiter, strict=True, skipinitialspace=True)
                )
            except csv.Error:
                if delimiter != "\t":  # there, to most programs, a quote is just a character
                    yield number, Broken("the row has a stray quote, or a cell of several lines")
                    continue
        if any(cells := [cell.strip() for cell in cells]):
            yield number, cells
