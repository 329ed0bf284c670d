"""Judgments as a method meets them: the pool of each topic, with its candidates' grades."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from intently.answers.questions import Question
from intently.core.arrays import Floats, Ints, evenly
from intently.core.errors import BusyError, SourceError
from intently.core.files import existing
from intently.core.pool import Kept, Pool
from intently.core.query import VECTOR
from intently.core.reports import Progress
from intently.judgments.labels import SEPARATORS, Labels
from intently.judgments.topics import Judgments, answerable, note
from intently.judgments.trec import Trec
from intently.ranking.method import worded
from intently.retrieval.hits import own_hits
from intently.sources.tables.table import is_table
from intently.training.lesson import Lesson

OPTIONS = ("topics", "label_column", "query_column", "separators")

_MOST_TOPICS, _PAIRS = 300, 300


@dataclass(frozen=True, slots=True)
class Judged:
    words: str
    pool: Pool  # of those whose pictures are read
    grades: Ints  # what is not judged is not relevant, as in an evaluation
    documents: list[str]

    def differences(self, features: Floats, without: int = -1) -> Floats:
        """For pairs drawn at random, the better one's features less the worse one's.

        The two share the first stage's verdict, since no score puts a weak result above a match.
        """
        verdicts, is_used = self.pool.prior.matches, np.arange(len(self.pool)) != without
        is_pair = (self.grades[:, None] > self.grades) & (verdicts[:, None] == verdicts)
        is_pair &= is_used[:, None] & is_used
        random, able = np.random.default_rng(0), np.flatnonzero(is_pair.any(axis=1))
        better = random.choice(able, _PAIRS * bool(len(able)))
        worse = (random.random((len(better), len(self.pool))) * is_pair[better]).argmax(axis=1)
        found: Floats = features[better] - features[worse]
        return found


def judged(lesson: Lesson) -> Iterator[Judged]:
    """Each topic's pool, from the first stage that the method's options ask for."""
    topics = answerable(_judgments(lesson), lesson.documents, lesson.notes, [])
    if len(topics) > _MOST_TOPICS:
        lesson.notes.append(f"of {len(topics):,} topics, {_MOST_TOPICS} evenly spaced ones are used")
    chosen, idle, snapshot = evenly(np.arange(len(topics)), _MOST_TOPICS), [], lesson.inquiries.snapshot
    for done, topic in enumerate(topics[each] for each in chosen):
        lesson.progress(Progress("Training", done, len(chosen)))
        pool = lesson.inquiries.open(Question(topic.words), lesson.method).pool
        pool = worded(pool) if lesson.method.settings.get("pool") == "text" else pool
        pool = Pool(pool.collection, pool.candidates[pool.has_picture])
        names = list(map(lesson.documents.name_of, own_hits(snapshot, pool.candidates)))
        if len(names) != len(pool):
            raise BusyError("pictures were removed during the training; run it again")
        found = Judged(topic.words, pool, np.array([topic.grades.get(name, 0) for name in names]), names)
        if len(pool) and len(found.differences(np.zeros((len(pool), 0)))):
            yield found
        else:
            idle.append(topic.words)
    if len(idle) == len(chosen):
        raise SourceError(
            f"{lesson.location} teaches nothing: no topic finds relevant pictures and others too"
        )
    note(lesson.notes, "topics that teach nothing, as their matches are all right or all wrong", idle)


def features_in(lesson: Lesson) -> str:
    return str(lesson.method.settings.get("features", VECTOR))


def with_words(weights: Kept, words: Sequence[str]) -> Kept:
    """The words are kept too, so that an evaluation can tell which of its topics were trained on."""
    return weights | {"words": np.array(sorted(set(words)))}


def _judgments(lesson: Lesson) -> Judgments:
    said = dict(lesson.options)
    if topics := said.pop("topics", None):
        if said:
            raise SourceError("give one kind of judgments: a table of labels, or qrels with --topics")
        return Trec(existing(topics), lesson.location)
    if not is_table(lesson.location):
        raise SourceError(f"{lesson.location} is not a table of labels; if it holds qrels, give --topics too")
    columns = said.get("label_column"), said.get("query_column")
    return Labels(lesson.location, None, *columns, said.get("separators", SEPARATORS))
