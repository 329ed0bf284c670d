"""Reading CSV, TSV, JSON Lines, xlsx and Parquet files into rows of text."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from intently.core.errors import SourceError
from intently.core.files import read_text
from intently.core.limits import MAX_CELL_CHARS
from intently.sources import parquet
from intently.sources.cells import cells_of
from intently.sources.workbook import Records, read_sheets

_DELIMITERS = ",;\t|"
_HEAD_ROWS = 30  # a header may lie this deep, under a title

# In order of preference.
PATH_COLUMNS = ("path", "url", "file", "filename", "filepath", "image", "imagepath", "imageurl")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]  # those that are not empty


@dataclass(frozen=True, slots=True)
class Table:
    location: str
    columns: list[str]
    rows: list[Row]


def is_table(location: str) -> bool:
    return location.lower().endswith(tuple(_READERS)) and not Path(location).is_dir()


def plain_name(column: str) -> str:
    """A column's name without case, spaces or punctuation, so that "File Name" is "filename"."""
    return "".join(filter(str.isalnum, column.casefold())) or column


def columns_called(table: Table, names: Iterable[str]) -> list[str]:
    return [column for name in names for column in table.columns if plain_name(column) == plain_name(name)]


def read_table(location: str) -> Table:
    table = _READERS.get(Path(location).suffix.lower(), _delimited)(location)
    if not table.rows:  # as a failed export leaves it, which must not empty the index
        raise SourceError(f"{location} has no rows")
    return table


def table_of(location: str, records: Iterable[tuple[int, dict[str, str]]]) -> Table:
    """From numbered records that each name their own columns."""
    rows, columns = [], dict[str, None]()
    for line, cells in records:
        columns |= dict.fromkeys(cells)
        rows.append(Row(line, {name: cell for name, cell in cells.items() if cell}))
    return Table(location, list(columns), rows)


def json_cells(text: str) -> dict[str, str]:
    """Numbers keep their spelling."""
    record = json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    if not isinstance(record, dict):
        raise ValueError("each line must be an object")
    return cells_of(record)


def _json_lines(location: str) -> Table:
    def record(line: int, content: str) -> tuple[int, dict[str, str]]:
        try:
            return line, json_cells(content)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise SourceError(f"{location}, line {line}, is not JSON Lines: {reason}") from error

    lines = enumerate(io.StringIO(read_text(location), newline=None), 1)
    return table_of(location, (record(line, content) for line, content in lines if content.strip()))


def _parquet(location: str) -> Table:
    with parquet.opened(location) as file:
        return table_of(location, enumerate(parquet.records_of(file), 1))


def _workbook(location: str) -> Table:
    """The first sheet with a column of paths or, failing that, the first with several columns and any rows."""
    tables = [Table(location, [], [])]
    for records in filter(None, read_sheets(location)):
        header_at = _header_at([list(filter(None, cells)) for _, cells in records[:_HEAD_ROWS]])
        records[header_at][1].extend([""] * (max(len(cells) for _, cells in records) - len(records[header_at][1])))
        tables.append(_under_header(location, records[header_at:]))
    return max(tables, key=lambda table: (bool(table.rows), _names_paths(table.columns), len(table.columns) > 1))


def _delimited(location: str) -> Table:
    text = read_text(location)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARS))
    delimiter, header_at = _layout(text)
    try:
        records = list(_records(location, text, delimiter, csv.QUOTE_MINIMAL))
    except SourceError:
        if delimiter != "\t":
            raise
        # Spreadsheets quote the cells of a TSV file, but to most programs a quote there is just a character.
        records = list(_records(location, text, delimiter, csv.QUOTE_NONE))
    records = records[header_at:]
    for line, cells in records:
        if any(cells[len(records[0][1]) :]):
            raise SourceError(
                f"{location}, line {line}, has more cells than the header has columns; "
                f"put quotes round any cell that contains {delimiter!r}"
            )
    return _under_header(location, records)


def _under_header(location: str, records: Records) -> Table:
    header = records[0][1] if records else []
    columns = _distinct(header)
    rows = [
        Row(line, {name: cell for name, cell in zip(columns, cells, strict=False) if cell})
        for line, cells in records
        if cells != header  # files joined end to end repeat their header
    ]
    return Table(location, columns, rows)


def _records(location: str, text: str, delimiter: str, quoting: Any) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, with the line on which it starts."""
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True)
    start = 1
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise SourceError(f"{location}, line {start}, has a stray quote or a huge cell ({error})") from error


def _layout(text: str) -> tuple[str, int]:
    """Find the delimiter, and the header's number among the rows that are not empty."""
    start, choices = text[: 1 << 16], []
    for delimiter in _DELIMITERS:
        filled = (
            row
            for row in csv.reader(io.StringIO(start, newline=None), delimiter=delimiter)
            if "".join(row).strip()
        )
        head = [[cell for cell in row if cell.strip()] for row in islice(filled, _HEAD_ROWS)] or [[]]
        at = _header_at(head)
        choices.append(((_names_paths(head[at]), _usual_width(head) > 1, -at, len(head[at])), delimiter, at))
    _, delimiter, header_at = max(choices, key=lambda choice: choice[0])
    return delimiter, header_at


def _header_at(head: list[list[str]]) -> int:
    """The first row that names a column of paths or, failing that, that is about as full as those below it."""
    first_full = next(n for n, row in enumerate(head) if len(row) >= _usual_width(head))
    return next((n for n in range(first_full) if _names_paths(head[n])), first_full)


def _usual_width(rows: list[list[str]]) -> int:
    return sorted(map(len, rows))[len(rows) // 2]


def _names_paths(row: list[str]) -> bool:
    return not set(map(plain_name, row)).isdisjoint(PATH_COLUMNS)


def _distinct(header: list[str]) -> list[str]:
    columns: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        name = " ".join(name.split()) or "column"
        columns[f"{name} {number}" if name in columns or not header[number - 1] else name] = None
    return list(columns)


_READERS = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".xlsx": _workbook,
    ".parquet": _parquet,
}
