"""Training dominance from votes on which of two attributes stands out more in a category."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from intently.answers.questions import Question
from intently.core.arrays import Floats, evenly
from intently.core.attributes import MAX_LISTED_ATTRIBUTES, Statement
from intently.core.errors import QueryError, SourceError
from intently.core.numbers import whole_number
from intently.core.query import VECTOR
from intently.core.reports import Progress
from intently.judgments.topics import note
from intently.learning.linear import calibrated_svm
from intently.ranking.by_attributes import standing
from intently.ranking.by_attributes.standing import Attributes
from intently.ranking.choosing import method_named
from intently.ranking.parts.fitted import stamped
from intently.retrieval.evidence.statements import bare, plain
from intently.sources.tables.required import required_columns
from intently.sources.tables.table import PATH_COLUMNS, Table, columns_called, read_table
from intently.training.lesson import Learned, Lesson, Trainer

_COLUMNS = {"category": ["category", "class", "label"], "more": ["more", "winner"], "less": ["less", "loser"]}
_MOST_PICTURES = 200  # of a category that is found by a search
_FEWEST_FOR_SVM = 10


@dataclass(frozen=True, slots=True)
class _Vote:
    more: Statement
    less: Statement
    count: int


def fit(lesson: Lesson) -> Learned:
    table = read_table(lesson.location)
    votes, members = _read(lesson, table)
    names = list(
        dict.fromkeys(
            side.attribute for own in votes.values() for each in own for side in (each.more, each.less)
        )
    )
    if len(names) > MAX_LISTED_ATTRIBUTES:
        raise SourceError(f"{lesson.location} names more than {MAX_LISTED_ATTRIBUTES} attributes")
    pictures = {name: np.array(members[name]) if name in members else _found(lesson, name) for name in votes}
    note(lesson.notes, "categories without pictures", [name for name in votes if not len(pictures[name])])
    if not (seen := [name for name in votes if len(pictures[name])]):
        raise SourceError(f"{lesson.location} has no votes on a category of which this index has pictures")
    collection = lesson.inquiries.open(Question(""), method_named("auto")).search
    prompted = Attributes.named(names, collection)
    attributes = _with_classifiers(lesson, prompted, [(pictures[name], votes[name]) for name in seen])
    shares = [np.tile(_shares(attributes, votes[name]), (len(pictures[name]), 1)) for name in seen]
    arrays = standing.fit(attributes, np.vstack([pictures[name] for name in seen]), np.vstack(shares))
    arrays["has_svm"] = (attributes.directions != prompted.directions).any(axis=1)
    count = sum(each.count for name in seen for each in votes[name])
    sizes = ", ".join(f"{name} ({len(pictures[name]):,})" for name in seen)
    return Learned(
        stamped(arrays, collection), f"{count:,} votes on {', '.join(names)}, with the pictures of {sizes}"
    )


def _read(lesson: Lesson, table: Table) -> tuple[dict[str, list[_Vote]], dict[str, list[Floats]]]:
    """A row holds a vote, or names one of its category's pictures, or both."""
    category, more, less = required_columns(table, _COLUMNS)
    picture = next(iter(columns_called(table, ["picture", *PATH_COLUMNS, "id", "key"])), "")
    count = next(iter(columns_called(table, ["votes", "count"])), "")
    votes, members, bad = defaultdict[str, list[_Vote]](list), defaultdict[str, list[Floats]](list), []
    for row in table.rows:
        name, sides = row.cells.get(category, ""), [bare(row.cells.get(each, "")) for each in (more, less)]
        name = name if "=" in name else plain(name)
        if (number := whole_number(row.cells.get(count, "1"), doubting=True)) is None:
            raise SourceError(
                f"{table.location}, line {row.line}: {row.cells[count]!r} is no clear number of votes"
            )
        is_vote = all(each.attribute for each in sides) and sides[0] != sides[1]
        is_member = picture in row.cells and (is_vote or not any(each.attribute for each in sides))
        if not (name and (is_vote or is_member)):
            bad.append(str(row.line))
            continue
        if is_vote and number:
            votes[name].append(_Vote(sides[0], sides[1], number))
        if is_member:
            example = lesson.picture(row.cells[picture], row.line)
            members[name] += [example.features(VECTOR)] if example else []
    note(lesson.notes, "lines that lack a category, or two different attributes", bad)
    return votes, members


def _found(lesson: Lesson, category: str) -> Floats:
    """The vectors of the pictures that pass a filter such as "kind=boots", or else match some words."""
    question = Question("", where=category) if "=" in category else Question(category)
    try:
        search = lesson.inquiries.open(question, method_named("auto")).search
    except QueryError as error:
        raise SourceError(f"{lesson.location}, category {category!r}: {error}") from error
    matches = (found := search.matches())[search.has_picture(found)]
    return search.features(VECTOR, evenly(matches, _MOST_PICTURES))


def _with_classifiers(
    lesson: Lesson, attributes: Attributes, categories: list[tuple[Floats, list[_Vote]]]
) -> Attributes:
    """Votes that name an attribute, or its absence, say that the category has it or lacks it.

    Where both kinds have enough pictures, an SVM takes the place of the attribute's name.
    """
    directions, offsets = attributes.directions.copy(), attributes.offsets.copy()
    named = [{side for each in votes for side in (each.more, each.less)} for _, votes in categories]
    for at, name in enumerate(attributes.names):
        lesson.progress(Progress("Learning attributes", at, len(attributes.names)))
        sides = [Statement(name), Statement(name, is_absent=True)]
        having, lacking = (
            [
                row
                for (vectors, _), own in zip(categories, named, strict=True)
                if own & {*sides} == {side}
                for row in vectors
            ]
            for side in sides
        )
        if min(len(having), len(lacking)) >= _FEWEST_FOR_SVM:
            # The weights lie in the span of the pictures, which is far quicker to work in.
            basis, points = np.linalg.qr(np.array(having + lacking).T)
            weights = calibrated_svm(points.T, np.arange(points.shape[1]) < len(having))
            directions[at], offsets[at] = basis @ weights[:-1], -weights[-1]
    return Attributes(attributes.names, directions, offsets)


def _shares(attributes: Attributes, votes: list[_Vote]) -> Floats:
    """The share of its votes that each attribute, or absence, won. One that nobody named has none."""
    won, lost = np.zeros((2, 2 * len(attributes.names)))
    for each in votes:
        won[attributes.column(each.more)] += each.count
        lost[attributes.column(each.less)] += each.count
    shares: Floats = won / np.maximum(won + lost, 1e-9)
    return shares


TRAINER = Trainer(standing.NAME, fit)
