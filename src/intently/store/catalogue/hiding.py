"""The owner's rules for what is hidden, and the places that they cover.

A rule that covers one place hides its picture at all of them. Pictures are told by their look, which an edit
of metadata leaves alone. A rule by id or location keeps what it has caught, so that renaming a folder shows
nothing; a rule by column follows the cells.
"""

import os
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from intently.core.batches import batches
from intently.sources.tables.table import plain_name
from intently.store.catalogue.records import AMONG, StoredPlace, among
from intently.store.catalogue.targets import places_under, recorded_under
from intently.store.catalogue.writer import Writer

PICTURE, LOCATION, COLUMN = "picture", "location", "column"

_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")
_LOOKS_AT = f"SELECT look FROM places JOIN pictures ON picture = pictures.row WHERE places.row {AMONG}"
_HAS_A_PLACE = (
    "EXISTS (SELECT 1 FROM pictures JOIN places ON picture = pictures.row WHERE look = caught.look)"
)


class Rule(NamedTuple):
    kind: str
    target: str  # a whole id, a path or URL, or COLUMN=VALUE


class Rules:
    def __init__(self, writer: Writer) -> None:
        self._writer, self._db = writer, writer.db

    def all(self) -> dict[int, Rule]:
        rows = self._db.rows("SELECT row, kind, target FROM rules")
        return {row: Rule(kind, os.fsdecode(target)) for row, kind, target in rows}

    def put(self, rule: Rule) -> None:
        sql = "INSERT OR IGNORE INTO rules (kind, target) VALUES (?, ?)"
        self._db.rows(sql, rule.kind, os.fsencode(rule.target))

    def move(self, row: int, target: str) -> None:
        self._db.rows("UPDATE OR IGNORE rules SET target = ? WHERE row = ?", os.fsencode(target), row)

    def drop(self, row: int) -> None:
        self._db.rows("DELETE FROM rules WHERE row = ?", row)

    def release(self, places: list[int]) -> None:
        """Let go of these places' pictures. Rules that still cover them catch them again."""
        self._db.rows(f"DELETE FROM caught WHERE look IN ({_LOOKS_AT})", among(places))

    def hiding(self, places: list[int]) -> list[Rule]:
        """The rules that hide any of these places."""
        sql = f"SELECT rule FROM caught WHERE look IN ({_LOOKS_AT})"
        catching = {row for [row] in self._db.rows(sql, among(places))}
        rules = self.all().items()
        return [rule for row, rule in rules if row in catching or set(places) & set(self.covered(rule))]

    def covered(self, rule: Rule) -> list[int]:
        if rule.kind == LOCATION:
            return places_under(self._writer, rule.target, with_records=True)
        if rule.kind == PICTURE:
            picture = self._writer.find_picture(rule.target)
            return self._writer.places_of_picture(picture) if picture else []
        name, _, value = rule.target.partition("=")
        cells, wanted = self._writer.places_by_cell(self.columns_called(name)), folded(value)
        return [row for cell, rows in cells.items() if folded(cell) == wanted for row in rows]

    def columns_called(self, name: str) -> list[str]:
        columns = (*self._writer.columns("fields"), *self._writer.columns("private"))
        return [column for column in columns if plain_name(column) == plain_name(name)]

    def apply(self) -> None:
        """Follow the places that changed since the last publishing. Any other that is covered is hidden."""
        tests = {row: self._test(rule) for row, rule in self.all().items()}
        covered = {row: list[int]() for row in tests}
        hidden = [row for [row] in self._db.rows("SELECT row FROM places WHERE is_hidden")] if tests else []
        for batch in batches({*hidden, *self._writer.changed("text", "link")} if tests else ()):
            places = self._writer.places(batch).values()
            for row, test in tests.items():
                covered[row] += [place.row for place in places if test(place)]
        self._mark(covered)

    def apply_afresh(self) -> None:
        """Follow a change of the rules themselves."""
        self._mark({row: self.covered(rule) for row, rule in self.all().items()})

    def _test(self, rule: Rule) -> Callable[[StoredPlace], bool]:
        """Whether `covered` gives a place."""
        if rule.kind == LOCATION:
            return recorded_under(self._writer, rule.target)
        if rule.kind == PICTURE:
            picture = self._writer.find_picture(rule.target) or -1
            return lambda place: place.picture_row == picture
        name, _, value = rule.target.partition("=")
        is_named, wanted = cache(lambda column: plain_name(column) == plain_name(name)), folded(value)
        return lambda place: any(
            is_named(column) and folded(cell) == wanted
            for cells in (place.description.fields, place.description.private)
            for column, cell in cells.items()
        )

    def _mark(self, by_rule: dict[int, list[int]]) -> None:
        """From the places that each rule covers, mark those that are hidden now, and no others."""
        for row, rule in self.all().items():
            places = among(by_rule[row])
            # Neither a column that was renamed nor a picture between two places has a cell to release it.
            released = f"FROM caught WHERE rule = ? AND look NOT IN ({_LOOKS_AT}) AND {_HAS_A_PLACE}"
            if (
                rule.kind == COLUMN
                and self._db.value(f"SELECT 1 {released} LIMIT 1", row, places)
                and (by_rule[row] or self.columns_called(rule.target.partition("=")[0]))
            ):
                self._db.rows(f"DELETE {released}", row, places)
            self._db.rows(f"INSERT OR IGNORE INTO caught SELECT look, ? FROM ({_LOOKS_AT})", row, places)
        covered = among(place for places in by_rule.values() for place in places)
        hidden = (
            "SELECT places.row FROM caught CROSS JOIN pictures USING (look) "
            "CROSS JOIN places ON picture = pictures.row UNION SELECT value FROM json_each(?)"
        )
        self._db.rows(f"UPDATE places SET is_hidden = 1 WHERE row IN ({hidden}) AND NOT is_hidden", covered)
        self._db.rows(f"UPDATE places SET is_hidden = 0 WHERE is_hidden AND row NOT IN ({hidden})", covered)


def folded(text: str) -> str:
    """A cell, as filters and rules compare it."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION).casefold().split())
