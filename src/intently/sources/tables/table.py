"""Reading CSV, TSV, JSON Lines, xlsx and Parquet files into rows of text."""

import io
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from intently.core.errors import SourceError
from intently.sources.storage import read_text
from intently.sources.tables import parquet
from intently.sources.tables.cells import cells_of
from intently.sources.tables.delimited import read_delimited
from intently.sources.tables.headers import PATH_COLUMNS as PATH_COLUMNS
from intently.sources.tables.headers import Records, distinct, names_paths
from intently.sources.tables.headers import plain_name as plain_name
from intently.sources.tables.workbook import read_sheets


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
        if not cells.keys() <= columns.keys():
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
    """The first sheet with a column of paths, or else the first with several columns and any rows."""
    tables = [_under_header(location, sheet) for sheet in read_sheets(location) or [[]]]
    return max(tables, key=lambda each: (bool(each.rows), names_paths(each.columns), len(each.columns) > 1))


def _delimited(location: str) -> Table:
    return _under_header(location, read_delimited(location))


def _under_header(location: str, records: Records) -> Table:
    header = records[0][1] if records else []
    columns = distinct(header)
    rows = [
        Row(line, {name: cell for name, cell in zip(columns, cells, strict=False) if cell})
        for line, cells in records
        if cells != header  # files joined end to end repeat their header
    ]
    return Table(location, columns, rows)


_READERS = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".xlsx": _workbook,
    ".parquet": _parquet,
}
