"""Reading CSV, TSV and JSON Lines files into rows of text."""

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

_JSON_SUFFIXES = (".jsonl", ".ndjson")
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
    return location.lower().endswith((".csv", ".tsv", *_JSON_SUFFIXES)) and not Path(location).is_dir()


def plain_name(column: str) -> str:
    """A column's name without case, spaces or punctuation, so that "File Name" is "filename"."""
    return "".join(filter(str.isalnum, column.casefold())) or column


def columns_called(table: Table, names: Iterable[str]) -> list[str]:
    return [column for name in names for column in table.columns if plain_name(column) == plain_name(name)]


def read_table(location: str) -> Table:
    read = _json_lines if location.lower().endswith(_JSON_SUFFIXES) else _delimited
    table = read(location, read_text(location))
    if not table.rows:  # as a failed export leaves it, which must not empty the index
        raise SourceError(f"{location} has no rows")
    return table


def _json_lines(location: str, text: str) -> Table:
    rows, columns = [], dict[str, None]()
    for line, content in enumerate(io.StringIO(text, newline=None), 1):
        if not content.strip():
            continue
        try:
            record = json.loads(content, parse_int=str, parse_float=str, parse_constant=lambda _: None)
            if not isinstance(record, dict):
                raise ValueError("each line must be an object")
            cells = {name.strip(): _as_text(value) for name, value in record.items()}
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise SourceError(f"{location}, line {line}, is not JSON Lines: {reason}") from error
        columns |= dict.fromkeys(cells)
        rows.append(Row(line, {name: cell for name, cell in cells.items() if cell}))
    return Table(location, list(columns), rows)


def _as_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return ", ".join(filter(None, map(_as_text, value.values() if isinstance(value, dict) else value)))
    return "" if value is None else json.dumps(value) if isinstance(value, bool) else value.strip()


def _delimited(location: str, text: str) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARS))
    delimiter, header_at = _layout(text)
    try:
        records = list(_records(location, text, delimiter, csv.QUOTE_MINIMAL))
    except SourceError:
        if delimiter != "\t":
            raise
        # Spreadsheets quote the cells of a TSV file, but to most programs a quote there is just a character.
        records = list(_records(location, text, delimiter, csv.QUOTE_NONE))
    columns = _distinct(records[header_at][1]) if header_at < len(records) else []
    rows = []
    for line, cells in records[header_at + 1 :]:
        if any(cells[len(columns) :]):
            raise SourceError(
                f"{location}, line {line}, has more cells than the header has columns; "
                f"put quotes round any cell that contains {delimiter!r}"
            )
        if cells != records[header_at][1]:  # files joined end to end repeat their header
            rows.append(Row(line, {name: cell for name, cell in zip(columns, cells, strict=False) if cell}))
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
    """Find the delimiter, and the header's number among the rows that are not empty.

    The header is the first row that names a column of paths or, failing that, the first that is about as
    full as the rows below it.
    """
    start, choices = text[: 1 << 16], []
    for delimiter in _DELIMITERS:
        filled = (
            row
            for row in csv.reader(io.StringIO(start, newline=None), delimiter=delimiter)
            if "".join(row).strip()
        )
        head = [[cell for cell in row if cell.strip()] for row in islice(filled, _HEAD_ROWS)] or [[]]
        usual = sorted(map(len, head))[len(head) // 2]
        first_full = next(n for n, row in enumerate(head) if len(row) >= usual)
        named = [
            n for n, row in enumerate(head[: first_full + 1]) if set(map(plain_name, row)) & set(PATH_COLUMNS)
        ]
        header_at = named[0] if named else first_full
        choices.append(((bool(named), usual > 1, -header_at, len(head[header_at])), delimiter, header_at))
    _, delimiter, header_at = max(choices, key=lambda choice: choice[0])
    return delimiter, header_at


def _distinct(header: list[str]) -> list[str]:
    columns: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        name = " ".join(name.split()) or "column"
        columns[f"{name} {number}" if name in columns or not header[number - 1] else name] = None
    return list(columns)
