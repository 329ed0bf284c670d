"""Training whittle from pairs of pictures, of which one has more of an attribute."""

from collections import defaultdict

import numpy as np

from intently.core.arrays import Floats
from intently.core.attributes import MAX_LISTED_ATTRIBUTES
from intently.core.errors import SourceError
from intently.core.query import VECTOR
from intently.core.reports import Progress
from intently.judgments.topics import note
from intently.ranking import whittle
from intently.retrieval.statements import attribute_in
from intently.sources.tables.required import required_columns
from intently.sources.tables.table import read_table
from intently.training.lesson import Learned, Lesson, Trainer

_COLUMNS = {"attribute": ["attribute"], "more": ["more", "winner"], "less": ["less", "loser"]}
_FEW = 20


def fit(lesson: Lesson) -> Learned:
    table, differences = read_table(lesson.location), defaultdict[str, list[Floats]](list)
    columns, incomplete, alike = required_columns(table, _COLUMNS), [], []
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
    arrays = whittle.fit({name: np.stack(own) for name, own in differences.items()})
    return Learned(
        arrays,
        ", ".join(
            f"{name} from {len(own):,} pair{'s' * (len(own) > 1)}" for name, own in differences.items()
        ),
    )


TRAINER = Trainer(whittle.NAME, fit)
