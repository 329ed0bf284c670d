"""What is searched for: the cases that each task makes of the topics."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import cycle
from typing import cast

from intently.core.example import Example
from intently.core.query import Query
from intently.judgments.documents import Documents
from intently.judgments.topics import Topic
from intently.ranking.method import Method


class Task(StrEnum):
    WORDS = "words"
    CLICK = "click"

    @property
    def heading(self) -> str:
        return "Words alone" if self is Task.WORDS else "Words and one simulated click"

    def suits(self, method: Method) -> bool:
        typical = Query("words", (cast(Example, object()),) if self is Task.CLICK else ())
        return all(need.is_met(typical) for need in method.needs)


@dataclass(frozen=True, slots=True)
class Case:
    """One search. What is `left_out` shows the `clicked` picture, and is neither ranked nor judged."""

    id: str
    topic: str
    words: str
    grades: dict[str, int]
    clicked: str | None = None
    left_out: frozenset[str] = frozenset()


def shuffled(names: Iterable[str], *seed: object) -> list[str]:
    """An order that is the same on every machine, and whatever the order of the rows."""
    return sorted(names, key=lambda name: hashlib.sha256(ascii((*seed, name)).encode()).digest())


def cases_of(task: Task, topic: Topic, documents: Documents, clicks: int, seed: int) -> list[Case]:
    if task is Task.WORDS:
        return [Case(topic.id, topic.id, topic.words, topic.grades)]
    relevant = topic.findable(documents)
    choices = cycle(_clickable(shuffled(relevant, seed, topic.id), documents))
    # Every topic gets as many cases, if need be by repeating a click, so that all topics weigh the same.
    return [
        Case(
            f"{topic.id}:{number}",
            topic.id,
            topic.words,
            {name: grade for name, grade in topic.grades.items() if name not in left_out},
            clicked,
            left_out,
        )
        for number, (clicked, left_out) in zip(range(1, clicks + 1), choices, strict=False)
    ]


def _clickable(relevant: list[str], documents: Documents) -> Iterator[tuple[str, frozenset[str]]]:
    for name in relevant:
        left_out = documents.sharing_picture(name)
        if documents.hits[name].preview and not left_out.issuperset(relevant):
            yield name, left_out
