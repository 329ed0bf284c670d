"""Reading the sheets of an xlsx file."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from intently.core.errors import SourceError
from intently.core.limits import MAX_FILE_BYTES, MAX_SHEET_CELLS, MAX_SHEET_ROWS
from intently.sources import storage
from intently.sources.tables.cells import as_text
from intently.sources.tables.headers import HEAD_ROWS, Records, header_among

_FIXED_DIGITS = re.compile(r"(0+)(?:\.(0+))?")


def read_sheets(location: str) -> list[Records]:
    """Those that are not hidden, each from its header on. A formula gives its saved value."""
    import openpyxl

    try:
        with storage.opened(location) as file, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_FILE_BYTES:
                raise ValueError(f"it unpacks to over {MAX_FILE_BYTES >> 20} MiB")
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                return [_records(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except zipfile.BadZipFile as error:
        raise SourceError(f"{location} is damaged, has a password, or is not an xlsx file") from error
    except Exception as error:  # its parsers raise many kinds
        raise SourceError(f"cannot read {location}: {getattr(error, 'strerror', None) or error}") from error


def _records(sheet: Any) -> Records:
    if not (records := [(line, _trimmed(cells)) for line, cells in _rows(sheet) if any(cells)]):
        return []
    (line, header), *below = records[
        header_among([list(filter(None, cells)) for _, cells in records[:HEAD_ROWS]]) :
    ]
    unnamed = max((len(cells) for _, cells in below), default=0) - len(header)
    return [(line, header + [""] * unnamed), *below]


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """One far cell in a small file stands for all the empty ones before it."""
    sheet.reset_dimensions()  # programs often state them wrongly
    cells = 0
    for line, row in enumerate(sheet.iter_rows(), 1):
        if line > MAX_SHEET_ROWS or (cells := cells + len(row)) > MAX_SHEET_CELLS:
            raise ValueError(f"a sheet spans over {MAX_SHEET_ROWS:,} rows or {MAX_SHEET_CELLS:,} cells")
        yield line, ["" if cell.value is None else _text(cell) for cell in row]


def _trimmed(cells: list[str]) -> list[str]:
    while not cells[-1]:
        cells.pop()
    return cells


def _text(cell: Any) -> str:
    value = cell.value
    if type(value) not in (int, float):
        return as_text(value.replace("_x000D_", "") if isinstance(value, str) else value)
    if digits := _FIXED_DIGITS.fullmatch(cell.number_format):  # an id such as 0042 or 1987.10
        whole, decimals = len(digits[1]), len(digits[2] or "")
        return f"{value:0{whole + bool(decimals) + decimals}.{decimals}f}"
    return as_text(float(f"{value:.15g}") if isinstance(value, float) else value)  # as Excel rounds
