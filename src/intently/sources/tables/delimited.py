"""Reading CSV and TSV files, however a spreadsheet saved them."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import Any

from intently.core.errors import SourceError
from intently.core.limits import MAX_CELL_CHARS
from intently.sources.storage import read_text
from intently.sources.tables.cells import tamed
from intently.sources.tables.headers import HEAD_ROWS, Records, header_among, names_paths, usual_width

DELIMITERS = ",;\t|"


def read_delimited(location: str) -> Records:
    """The header, and the rows below it."""
    text = tamed(read_text(location))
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
    return records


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
    for delimiter in DELIMITERS:
        filled = (
            row
            for row in csv.reader(io.StringIO(start, newline=None), delimiter=delimiter)
            if "".join(row).strip()
        )
        head = [[cell for cell in row if cell.strip()] for row in islice(filled, HEAD_ROWS)] or [[]]
        at = header_among(head)
        choices.append(((names_paths(head[at]), usual_width(head) > 1, -at, len(head[at])), delimiter, at))
    _, delimiter, header_at = max(choices, key=lambda choice: choice[0])
    return delimiter, header_at
