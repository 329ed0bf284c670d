"""Giving a table's columns their roles, and describing a place by its row."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from intently.core.columns import Columns
from intently.core.dates import day_comes_first, is_ambiguous, period_of
from intently.core.errors import SourceError
from intently.core.items import FROM_PATHS, UNDATED, Description, Item, Period
from intently.core.locations import is_url
from intently.sources.layering import METADATA_FIELDS, over_metadata
from intently.sources.tables.headers import PATH_COLUMNS, plain_name
from intently.sources.tables.table import Row, Table, columns_called

# These say what a picture shows, and weigh more than other columns.
_CAPTIONS = {
    "alt",
    "alttext",
    "caption",
    "description",
    "keywords",
    "label",
    "name",
    "subject",
    "tags",
    "title",
}


class Roles:
    """What each column of one table is for: as the owner said, or else as its name suggests."""

    def __init__(
        self, table: Table, said: Columns, warnings: list[str], unsearched: Iterable[str] = ()
    ) -> None:
        self._table = table
        self._private = self._all("private", said.private or ())
        # Even where such a cell is empty, the picture's own metadata must not fill it.
        self._blanks = {column: "" for column in self._private if plain_name(column) in METADATA_FIELDS}
        self._key = self._one("key", said.key, "id")
        self._link = self._one("link", said.link, "link")
        self._date = self._one("date", said.date, "date")
        usual_paths = columns_called(table, PATH_COLUMNS)
        self.paths = self._all("path", said.path) if said.path else usual_paths
        unsearched = {*self.paths, self._link, *unsearched}
        text = set(table.columns) - unsearched if said.text is None else set(self._all("text", said.text))
        self._kinds = {column: "caption" if plain_name(column) in _CAPTIONS else "body" for column in text}
        if self._key:
            self._kinds[self._key] = "name"
        self._periods = self._read_dates(said.day_first, warnings) if self._date else {}

    def describe(self, item: Item, row: Row, occurrence: int, is_joined: bool = False) -> Item:
        """A place at `item`'s location, with the row's words added to those of its path and sidecars."""
        public, private, said = row.cells, {}, item.description
        if self._private:
            public = {column: cell for column, cell in row.cells.items() if column not in self._private}
            private = {column: cell for column, cell in row.cells.items() if column in self._private}
        texts = {kind: list(values) for kind, values in said.texts.items() if kind in FROM_PATHS}
        has_sidecars = len(texts) < len(said.texts) or said.fields or said.date
        met = {(kind, text) for kind, values in texts.items() for text in values}
        for column, cell in public.items():
            if (kind := self._kinds.get(column)) and not is_url(cell) and (kind, cell) not in met:
                met.add((kind, cell))
                texts.setdefault(kind, []).append(cell)
        description = Description(
            texts=texts,
            fields=public,
            private=self._blanks | private,
            key=public.get(self._key),
            link=public.get(self._link),
            # Where the table has dates, the day on which a row's picture was scanned is not one.
            date=self._periods.get(public.get(self._date, ""), UNDATED) if self._date else None,
            modified=item.description.modified,
            catalogue=self._table.location if is_joined else None,
        )
        if has_sidecars:
            beside = {kind: each for kind, each in said.texts.items() if kind not in FROM_PATHS}
            description = over_metadata(description, replace(said, texts=beside))
        return Item(item.location, item.stamp, description, occurrence, item.origin)

    def _all(self, role: str, names: Sequence[str]) -> list[str]:
        columns = []
        for name in filter(None, [names] if isinstance(names, str) else names):
            if not (found := columns_called(self._table, [name])):
                raise SourceError(
                    f"{self._table.location} has no column {name!r} to use as {role}; "
                    f"its columns are {', '.join(self._table.columns)}"
                )
            columns += found
        return columns

    def _one(self, role: str, said: str | None, usual: str) -> str:
        """The column that has a role, or "" if none has. A private column has no other role."""
        columns = columns_called(self._table, [usual]) if said is None else self._all(role, said)
        return next((column for column in columns if column not in self._private), "")

    def _read_dates(self, day_first: bool | None, warnings: list[str]) -> dict[str, Period]:
        lines = {
            row.cells[self._date]: row.line for row in reversed(self._table.rows) if self._date in row.cells
        }
        day_first = day_comes_first(lines) if day_first is None else day_first
        periods = {text: period for text in lines if (period := period_of(text, day_first))}
        doubts = {
            "has no four-digit year, so such rows are undated": lines.keys() - periods.keys(),
            "could be day or month first, so only the year of such dates counts; "
            "say --day-first or --month-first": set(filter(is_ambiguous, lines if day_first is None else ())),
        }
        for doubt, texts in doubts.items():
            if texts:
                line, text = min((lines[text], text) for text in texts)
                warnings.append(f"{self._table.location}, line {line}: the date {text!r} {doubt}")
        return periods
