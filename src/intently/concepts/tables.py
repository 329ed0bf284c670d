"""Answers and chances as plain tables."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from intently.answers.files import as_written, table_bytes
from intently.clicks.things import Things
from intently.concepts.editing import Change, apply
from intently.core.concepts import LabelReport, key_of
from intently.core.errors import IntentlyError, QueryError, SourceError
from intently.core.files import replacing
from intently.core.locations import location_of
from intently.core.reports import Skipped
from intently.core.results import Hit
from intently.retrieval.concepts.book import Book
from intently.retrieval.hits import own_hits
from intently.sources.manifest import local_path
from intently.sources.tables.table import PATH_COLUMNS, columns_called, plain_name, read_table
from intently.store.activity.concepts import Entry

_SUFFIXES = (".csv", ".tsv", ".jsonl")
_WORDS = {True: ("yes", "y", "true", "1", "1.0"), False: ("no", "n", "false", "0", "0.0"), None: ("skip",)}
_ANSWERS = {word: answer for answer, words in _WORDS.items() for word in words}
_ID = re.compile("[0-9a-f]{64}")
_NO_PROMPT = "(none)"  # an empty cell leaves the prompt as it is


def new_table(path: str | Path) -> Path:
    """Nothing that exists is written over."""
    target = Path(location_of(path))
    if target.suffix.lower() not in _SUFFIXES:
        raise IntentlyError(f"a table's name ends in {' or '.join(_SUFFIXES)}, unlike {target}")
    if os.path.lexists(target):
        raise IntentlyError(f"{target} exists; choose a new name")
    return target


def write(target: Path, rows: Sequence[dict[str, str]]) -> None:
    try:
        with replacing(target) as file:
            file.write(table_bytes(target.suffix.lower(), rows))
    except OSError as error:
        raise IntentlyError(f"cannot write {target}: {error.strerror or error}") from error


def column_for(name: str) -> str:
    """A concept's name must not pass for a column that names pictures."""
    return f"{name} (concept)" if plain_name(name) in (*PATH_COLUMNS, "pictureid", "id") else name


def hits_by_picture(book: Book, pictures: Sequence[int]) -> dict[str, Hit]:
    chosen = np.flatnonzero(np.isin(book.snapshot.candidates.pictures, pictures))
    return {hit.id: hit for hit in own_hits(book.snapshot, chosen)}


def answer_rows(book: Book, entry: Entry) -> list[dict[str, str]]:
    """Under each picture's present id. Answers about those that are gone or hidden are kept too."""
    answers = book.answers(entry)
    pictures = book.pictures_with([id for id, _ in answers])
    ids = book.snapshot.store.catalogue.picture_ids(pictures.values())
    latest = {ids.get(pictures.get(id, 0), id): _WORDS[answer][0] for id, answer in answers}
    hits = hits_by_picture(book, list(pictures.values()))
    return [
        {
            "concept": entry.name,
            "answer": answer,
            "picture_id": id,
            "path": hits[id].location if id in hits else "",
        }
        | {"prompt": entry.prompt or _NO_PROMPT, "opposite": entry.opposite}
        for id, answer in (latest or {"": ""}).items()
    ]


def load(book: Book, things: Things, path: str | Path) -> LabelReport:
    table, report = read_table(location_of(path)), LabelReport()
    if missing := [name for name in ("concept", "answer") if not columns_called(table, [name])]:
        raise SourceError(f"{table.location} has no column {missing[0]!r}, only {', '.join(table.columns)}")
    if not (naming := columns_called(table, ["picture_id", *PATH_COLUMNS, "id", "key"])):
        raise SourceError(f"{table.location} needs a column that names pictures: picture_id, path, url or id")
    changes, given = dict[str, Change](), defaultdict[str, dict[str, bool | None]](dict)
    roles = [columns_called(table, [name]) for name in ("concept", "answer", "prompt", "opposite")]
    for row in table.rows:
        where = f"{table.location}, line {row.line}"
        name, word, prompt, opposite = (
            as_written(row.cells.get(each[0], "")) if each else "" for each in roles
        )
        if not name or (word and word.casefold() not in _ANSWERS):
            raise SourceError(
                f"{where}, needs a concept, and an answer of yes, no or skip" + f", not {word!r}" * bool(name)
            )
        if not (word or prompt):  # as for a picture that is still to be judged
            continue
        change = changes.setdefault(key := key_of(name), Change(name))
        if prompt:
            said = opposite if roles[-1] else None  # an empty cell then means none
            changes[key] = change._replace(prompt=prompt * (prompt != _NO_PROMPT), opposite=said)
        if not word:
            continue
        names = [as_written(row.cells[column]) for column in naming if column in row.cells]
        id = _id_among(book, things, names, os.path.dirname(table.location))
        if not id and not (id := next((each.lower() for each in names if _ID.fullmatch(each.lower())), None)):
            report.skipped.append(
                Skipped(where, f"the index has no picture {names[0]!r}" if names else "no picture")
            )
        elif given[key].setdefault(id, answer := _ANSWERS[word.casefold()]) != answer:
            raise SourceError(f"{where}, contradicts an earlier answer about the same picture")
    try:
        apply(
            book.activity, (each._replace(answers=list(given[key].items())) for key, each in changes.items())
        )
    except QueryError as error:
        raise SourceError(f"cannot import {table.location}: {error}") from error
    ids = [id for own in given.values() for id in own]
    known = book.pictures_with(list(set(ids)))
    report.answers, report.waiting = len(ids), sum(id not in known for id in ids)
    report.concepts = [book.entry(key).name for key in changes]
    return report


def _id_among(book: Book, things: Things, names: list[str], folder: str) -> str | None:
    """The present id of the first picture named: by an id, a path beside the table, or as in a log."""
    snapshot = book.snapshot
    for name in names:
        places = (
            snapshot.places_showing(name)
            or snapshot.places_at(local_path(name, folder))
            or snapshot.places_at(name)
        )
        pictures = snapshot.revision.places["picture"][places].tolist()
        if ids := snapshot.store.catalogue.picture_ids(pictures[:1]):
            return ids[pictures[0]]
        if (thing := things.named([name])[0]) and thing.picture:
            return thing.picture
    return None
