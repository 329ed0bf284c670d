"""Judgments from a table with labels: the manifest itself, or a table beside it."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from intently.core.columns import Columns
from intently.core.errors import SourceError
from intently.core.results import Hit
from intently.judgments.documents import Documents, encoded
from intently.judgments.topics import Topic, note, plain_words
from intently.sources.tables.table import PATH_COLUMNS, Row, columns_called, read_table

SEPARATORS = ",;|"

# In order of preference.
_LABEL_COLUMNS = ("label", "labels", "class", "classes", "classname", "concept", "concepts", "category")


class Labels:
    """Each label is a topic. Its words are the row's query, or the word of word/kind, or the label itself."""

    def __init__(
        self,
        location: str,
        manifest: Columns | None,
        label_column: str | None,
        query_column: str | None,
        separators: str,
    ) -> None:
        """`manifest` has the roles of the columns, if this table is also what is indexed."""
        self.location = location
        table = self._table = read_table(location)
        self._is_manifest, roles = manifest is not None, manifest or Columns()
        self._separator = re.compile("|".join(map(re.escape, [*separators, "\n"])))
        self._label = self._column("--label-column", label_column, _LABEL_COLUMNS)
        self._query = self._column("--query-column", query_column, ["query"])
        self._key = next(iter(columns_called(table, [roles.key or "id"])), "")
        self._paths = columns_called(table, [roles.path] if roles.path else [*PATH_COLUMNS, "id"])
        if not self._label:
            raise self._lacks("label column", "name one with --label-column, or give --labels")
        if not self._paths:
            raise self._lacks("path or url column", "it needs one to say which picture a row is about")
        self._rows = [row for row in table.rows if any(self._labels(row))]
        if not self._rows:
            raise SourceError(f"{location} has no labels in its column {self._label!r}")
        if self._label in columns_called(table, roles.text or ()):
            raise SourceError(f"the labels in {self._label!r} cannot be searched as --text")
        copies = [
            column
            for column in table.columns
            if all(row.cells.get(column) == row.cells[self._label] for row in self._rows)
        ]
        self.secret_columns = [*copies, *_LABEL_COLUMNS, self._query or "query"]

    def topics(self, documents: Documents, notes: list[str], missing: list[str]) -> list[Topic]:
        topics: dict[tuple[str, str], Topic] = {}
        leaks, judged = Counter[str](), 0
        for row in self._rows:
            names = self._documents(row, documents, missing)
            for label, words, kind in self._labels(row):
                same = (_folded(words), _folded(_typed(kind)))
                topic = topics.setdefault(same, Topic(encoded(label), words, {}))
                topic.grades.update(dict.fromkeys(names, 1))
                for name in names:
                    leaks.update(self._leaks(documents.hits[name], row, kind))
                    judged += 1
        notes += [
            f"{leak} spell out most labels, which flatters methods that read text"
            for leak, count in leaks.items()
            if count > judged / 2
        ]
        missing[:] = dict.fromkeys(missing)
        numbers = [topic.words for topic in topics.values() if topic.words.isdigit()]
        note(notes, "labels that are typed as bare numbers, for want of a --query-column", numbers)
        return list(topics.values())

    def _labels(self, row: Row) -> Iterator[tuple[str, str, str]]:
        """Each of a row's labels in full, the words to type for it, and the kind that is wanted."""
        query = plain_words(row.cells.get(self._query, ""))
        for part in self._separator.split(row.cells.get(self._label, "")):
            label = part.strip().strip("[]'\"")  # a list, as pandas writes it
            broad, _, kind = (query, "", label) if query else label.rpartition("/")
            if label and (words := query or _typed(broad) or _typed(kind)):
                yield f"{query}/{label}" if query else label, words, kind

    def _documents(self, row: Row, documents: Documents, missing: list[str]) -> list[str]:
        cell = next((row.cells[column] for column in self._paths if column in row.cells), "")
        origin = f"{self.location}, line {row.line}"
        names = documents.in_cell(cell, self.location, origin, loosely=not self._is_manifest)
        if not names:
            missing.append(cell or origin)
        # Products that share a picture keep their own labels.
        return [name for name in names if documents.hits[name].key == row.cells.get(self._key, "")] or names

    def _leaks(self, hit: Hit, row: Row, kind: str) -> set[str]:
        """What searchable text gives this label away. The labels' own column must not be there at all."""
        leaks = set()
        for place in hit.places:
            if place.fields.get(self._label) == row.cells[self._label]:
                raise SourceError(
                    f"this index can search the labels in the column {self._label!r} of {place.source}; "
                    "evaluate the manifest without --index, and it gets an index that cannot"
                )
            if _words_of(kind) in _words_of(place.location.removeprefix(os.path.dirname(place.source))):
                leaks.add("file or folder names")
            if _words_of(kind) in _words_of(place.key or ""):
                leaks.add("the keys")
            leaks |= {
                f"the cells of {column!r} (which --private would hide)"
                for column, cell in place.fields.items()
                if _words_of(cell) == _words_of(kind)
            }
        return leaks

    def _column(self, option: str, said: str | None, usual: Sequence[str]) -> str:
        found = columns_called(self._table, [said] if said else usual)
        if said and not found:
            raise self._lacks(f"column {said!r}", f"name one of those with {option}")
        return found[0] if found else ""

    def _lacks(self, what: str, remedy: str) -> SourceError:
        return SourceError(
            f"{self.location} has no {what} (it has {', '.join(self._table.columns)}); {remedy}"
        )


def _typed(label: str) -> str:
    return plain_words(re.sub("[_/]", " ", label))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _words_of(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {_folded(text)} ")
