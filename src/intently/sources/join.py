"""Joining a catalogue's rows to a folder's files: by path, by file name, or by an id that starts the name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from intently.core.columns import Columns
from intently.core.limits import MAX_PATH_CHARS
from intently.core.locations import is_within, named_like_a_picture
from intently.core.reports import JoinReport
from intently.sources import storage
from intently.sources.manifest import local_path
from intently.sources.roles import Roles
from intently.sources.tables.spellings import folded
from intently.sources.tables.table import Row, Table, read_table

# An id ends at a separator. A dot before a digit is none: 1987.12.4 is not the start of 1987.12.4.1.
_ID_END = re.compile(r"[ _(,-]|\.(?!\d)|$")

Matches = dict[str, str]  # by file, the cell that names it


@dataclass(frozen=True, slots=True)
class Join:
    """A catalogue, and the folder whose files it describes."""

    catalogue: str
    folder: str
    columns: Columns


class Joined:
    """The rows that each file has in one catalogue."""

    def __init__(self, join: Join, files: list[str], warnings: list[str]) -> None:
        table = read_table(join.catalogue)
        self.roles = Roles(table, join.columns, warnings)
        pictures = [file for file in files if is_within(file, join.folder)]
        pictures = [file for file in pictures if named_like_a_picture(file)]
        column, matches = _best_column(
            table, self.roles.paths, _Matcher(join, pictures), bool(join.columns.path)
        )
        by_cell = defaultdict(list)
        for row in table.rows:
            by_cell[row.cells.get(column, "")].append(row)
        self.rows: dict[str, list[Row]] = {file: by_cell[cell] for file, cell in matches.items()}
        used = set(matches.values())
        unmatched = {row.line: cell for row in table.rows if (cell := row.cells.get(column, "")) not in used}
        unmatched_files = [file for file in pictures if file not in matches]
        self.report = JoinReport(
            join.catalogue, column, len(table.rows) - len(unmatched), unmatched, unmatched_files
        )


def _best_column(table: Table, paths: list[str], matcher: "_Matcher", is_chosen: bool) -> tuple[str, Matches]:
    """The first column of paths that names any file, or else the column that explains most of the names."""
    best: tuple[str, Matches] = (paths[0] if paths else "", {})
    for column, cells in _cells_by_column(table, paths, is_chosen):
        if column not in paths and len(set(cells)) * 2 <= len(cells):
            continue  # a year or a category, which could start a name by chance
        matches = matcher.match(list(dict.fromkeys(cells)))
        if matches and column in paths:
            return column, matches
        if sum(map(len, matches.values())) > sum(map(len, best[1].values())):
            best = column, matches
    return best


def _cells_by_column(table: Table, paths: list[str], is_chosen: bool) -> Iterator[tuple[str, list[str]]]:
    """The columns of paths, and only then, in one pass, the others."""
    for column in paths:
        yield column, [row.cells[column] for row in table.rows if column in row.cells]
    if not is_chosen:
        every: dict[str, list[str]] = {column: [] for column in table.columns}
        for row in table.rows:
            for column, cell in row.cells.items():
                every[column].append(cell)
        yield from (each for each in every.items() if each[0] not in paths)


def _folded(text: str) -> str:
    return folded(text).replace("\\", "/")


class _Matcher:
    def __init__(self, join: Join, files: list[str]) -> None:
        self._folder, self._beside = join.folder, os.path.dirname(join.catalogue)
        self._files = set(files)
        self._names = {file: _folded(os.path.basename(file)) for file in files}
        self._below = {_folded(file[len(join.folder) :]): file for file in files}
        self._endings: dict[str, list[str]] = defaultdict(list)
        for file in files:
            for ending in _endings(_folded(file)):
                self._endings[ending].append(file)

    def match(self, cells: list[str]) -> Matches:
        """An exact path wins over a file name, and that over the longest id that starts the name."""
        by_id = {_folded(cell): cell for cell in cells}
        matches = {}
        for file, name in self._names.items():
            stem = os.path.splitext(name)[0]
            starts = [stem[: end.start()] for end in _ID_END.finditer(stem)]
            if known := [start for start in starts if start in by_id]:
                matches[file] = by_id[known[-1]]
        exact, claims = Matches(), defaultdict(list)
        names = set(self._names.values())
        for cell in cells:
            if _folded(cell).rpartition("/")[2] not in names:
                continue
            paths = (local_path(cell, root) for root in (self._beside, self._folder))
            if path := next(filter(storage.exists, paths), None):
                exact |= {path: cell} if path in self._files else {}
            elif named := self._only_file(cell):
                claims[named].append(cell)
        return matches | {file: cells[0] for file, cells in claims.items() if len(cells) == 1} | exact

    def _only_file(self, cell: str) -> str | None:
        """The one file whose path ends as the cell does, or with whose path in the folder the cell ends."""
        path = "/" + _folded(cell)[-MAX_PATH_CHARS:]
        if files := self._endings.get(path):
            return files[0] if len(files) == 1 else None
        return next((self._below[ending] for ending in _endings(path) if ending in self._below), None)


def _endings(path: str) -> list[str]:
    """Each ending of a path that starts at a slash, longest first."""
    return [path[slash.start() :] for slash in re.finditer("/", path)]
