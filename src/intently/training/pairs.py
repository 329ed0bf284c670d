"""Training whittle from pairs of pictures, of which one has more of an attribute."""

from collections import Counter, defaultdict

import numpy as np

from intently.answers.questions import Question
from intently.core.arrays import Floats, unit
from intently.core.attributes import MAX_LISTED_ATTRIBUTES, Statement
from intently.core.errors import SourceError
from intently.core.pool import Kept
from intently.core.query import VECTOR
from intently.core.reports import Progress
from intently.judgments.topics import note
from intently.learning.pairs import held_out_margins, ranking_svm
from intently.ranking.auto.scales import on_its_scale, prompted
from intently.ranking.by_attributes import whittle
from intently.ranking.choosing import method_named
from intently.ranking.parts.fitted import stamped
from intently.retrieval.evidence.statements import attribute_in
from intently.sources.tables.required import required_columns
from intently.sources.tables.table import read_table
from intently.training.lesson import Learned, Lesson, Trainer

_COLUMNS = {"attribute": ["attribute"], "more": ["more", "winner"], "less": ["less", "loser"]}
_FEW, _MOST = 20, 50_000  # pairs for one attribute


def fit(lesson: Lesson) -> Learned:
    table, differences = read_table(lesson.location), defaultdict[str, list[Floats]](list)
    columns, incomplete, alike = required_columns(table, _COLUMNS), [], []
    counts = Counter(attribute_in(row.cells.get(columns[0], ""))[0] for row in table.rows)
    if any(attribute and count > _MOST for attribute, count in counts.items()):
        raise SourceError(f"{lesson.location} has more than {_MOST:,} pairs for one attribute")
    for done, row in enumerate(table.rows):
        lesson.progress(Progress("Reading pairs", done, len(table.rows)))
        said, *cells = (row.cells.get(column, "") for column in columns)
        attribute, sign = attribute_in(said)
        if not (attribute and all(cells)):
            incomplete.append(str(row.line))
            continue
        more, less = (lesson.picture(cell, row.line) for cell in cells)
        if more and less and (difference := more.features(VECTOR) - less.features(VECTOR)).any():
            differences[attribute].append(sign * difference)
        elif more and less:
            alike.append(str(row.line))
    if not differences:
        lacking = f"; it has no {lesson.missing[0]!r}" if lesson.missing else ""
        raise SourceError(f"no row of {lesson.location} compares two of this index's pictures{lacking}")
    if len(differences) > MAX_LISTED_ATTRIBUTES:
        raise SourceError(f"{lesson.location} names more than {MAX_LISTED_ATTRIBUTES} attributes")
    note(lesson.notes, "lines that lack an attribute or a picture", incomplete)
    note(lesson.notes, "lines that compare a picture with itself", alike)
    few = [name for name, own in differences.items() if len(own) < _FEW]
    note(
        lesson.notes, f"attributes with under {_FEW} pairs, which whittle may judge worse than untrained", few
    )
    arrays = _fitted(lesson, {name: np.stack(own) for name, own in differences.items()})
    return Learned(
        arrays,
        ", ".join(
            f"{name} from {len(own):,} pair{'s' * (len(own) > 1)}" for name, own in differences.items()
        ),
    )


def _fitted(lesson: Lesson, differences: dict[str, Floats]) -> Kept:
    """For each attribute, a row for each pair: the vector with more of it, less the other."""
    directions, trusts, collection = [], [], lesson.inquiries.open(Question(""), method_named("auto")).search
    for done, (name, own) in enumerate(differences.items()):
        lesson.progress(Progress("Learning attributes", done, len(differences)))
        scale, sign = on_its_scale(Statement(name))
        directions.append(unit(ranking_svm(own)))
        trusts.append([_trust(sign * own @ prompted(scale, collection)), _trust(held_out_margins(own))])
    arrays = {
        "attributes": np.array(list(differences)),
        "directions": np.array(directions, np.float32),
        "trusts": np.array(trusts, np.float32),
    }
    return stamped(arrays, collection)


def _trust(margins: Floats) -> float:
    """The log-odds that a direction orders a pair rightly, and never quite nothing."""
    return max(float(np.log(((margins > 0).sum() + 1) / ((margins <= 0).sum() + 1))), 0.01)


TRAINER = Trainer(whittle.NAME, fit)
