"""Sorting the collection into classes that are known only by their attributes (M22)."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from intently.answers.questions import Inquiries, Question
from intently.core.arrays import firsts_of, softmax
from intently.core.attributes import MAX_LISTED_ATTRIBUTES, Classified, Statement
from intently.core.batches import batches
from intently.core.errors import QueryError, SourceError
from intently.core.files import existing
from intently.core.limits import POOL_SIZE
from intently.core.query import VECTOR
from intently.ranking.by_attributes.standing import Attributes, class_fits
from intently.ranking.choosing import method_named
from intently.retrieval.corpora.filters import Where
from intently.retrieval.evidence.statements import bare
from intently.retrieval.hits import own_hits
from intently.sources.tables.required import required_columns
from intently.sources.tables.table import read_table

Classes = Mapping[str, str | Sequence[str]] | str | Path

_COLUMNS = {"class": ("class", "name", "category", "label"), "attributes": ("attributes", "attribute")}
_MOST_CLASSES = 1000


def classified(
    inquiries: Inquiries, classes: Classes, where: Where | None, ordered: bool
) -> list[Classified]:
    lists = _checked(classes if isinstance(classes, Mapping) else _read(existing(classes)))
    inquiry = inquiries.open(Question("", where=where), method_named("auto"))
    search, found = inquiry.search, list[Classified]()
    read = search.eligible[search.has_picture(search.eligible)]
    if not len(read):
        return found
    names = [each.attribute for own in lists.values() for each in own]
    attributes = Attributes.known(inquiry.query.trained, search).including(names, search)
    for batch in batches(read[firsts_of(search.snapshot.candidates.pictures[read])].tolist(), POOL_SIZE):
        chosen = np.array(batch)
        chances = softmax(class_fits(attributes, search.features(VECTOR, chosen), [*lists.values()], ordered))
        pictures = search.snapshot.candidates.pictures[chosen].tolist()
        ids = search.snapshot.store.catalogue.picture_ids(pictures)
        rows = dict(zip(map(ids.get, pictures), chances, strict=True))
        found += [
            Classified(hit, [*lists][rows[hit.id].argmax()], round(float(rows[hit.id].max()), 4))
            for hit in own_hits(search.snapshot, chosen)
            if hit.id in rows
        ]
    return found


def _read(location: str) -> dict[str, list[str]]:
    """A class has one row with a list, or a row for each attribute."""
    table, classes = read_table(location), dict[str, list[str]]()
    name, attributes = required_columns(table, _COLUMNS)
    for row in table.rows:
        if not (name in row.cells and attributes in row.cells):
            raise SourceError(f"{location}, line {row.line}, needs both a class and its attributes")
        classes.setdefault(row.cells[name], []).extend(_split(row.cells[attributes]))
    return classes


def _split(cell: str) -> list[str]:
    parts = re.split("[,;|\n]", cell)
    return [part.strip(" []'\"") for part in parts] if cell.startswith("[") else parts  # as pandas writes it


def _checked(classes: Mapping[str, str | Sequence[str]]) -> dict[str, list[Statement]]:
    if not 2 <= len(classes) <= _MOST_CLASSES:
        raise QueryError(f"classifying takes from 2 to {_MOST_CLASSES:,} classes, not {len(classes):,}")
    lists, owners = {}, dict[tuple[Statement, ...], str]()
    for name, said in classes.items():
        texts = _split(said) if isinstance(said, str) else said
        if not (isinstance(texts, list | tuple) and all(isinstance(each, str) for each in texts)):
            raise QueryError(f"the attributes of the class {name!r} must be a list of words")
        own = lists[name] = list(dict.fromkeys(each for each in map(bare, texts) if each.attribute))
        if not own:
            raise QueryError(f"the class {name!r} has no attributes")
        if len({each.attribute for each in own}) < len(own):
            raise QueryError(f"the class {name!r} both has and lacks an attribute")
        if (twin := owners.setdefault(tuple(own), name)) != name:
            raise QueryError(f"the classes {twin!r} and {name!r} have the same attributes in the same order")
    if len({each.attribute for own in lists.values() for each in own}) > MAX_LISTED_ATTRIBUTES:
        raise QueryError(f"the classes may name at most {MAX_LISTED_ATTRIBUTES} different attributes")
    return lists
