"""The one shape of judgments, whether they come as labels or as TREC files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from intently.core.errors import SourceError
from intently.judgments.documents import Documents

_MOST_NAMED = 3
_OPERATORS = re.compile(r'["“”„«»＂]|(?<![\w-])-+')


@dataclass(frozen=True, slots=True)
class Topic:
    id: str
    words: str
    grades: dict[str, int]  # by document; from 1 up is relevant

    def findable(self, documents: Documents) -> list[str]:
        return [name for name, grade in self.grades.items() if grade > 0 and name in documents.hits]


class Judgments(Protocol):
    """They are read, and so checked, before any picture is."""

    location: str

    @property
    def secret_columns(self) -> Sequence[str]:
        """The names of columns that could give the answers away."""

    def topics(self, documents: Documents, notes: list[str], missing: list[str]) -> list[Topic]:
        """Add to `missing` what is judged but is not among the documents."""


def plain_words(text: str) -> str:
    """Without quotes and minus signs, which the search box would take for filters."""
    return " ".join(_OPERATORS.sub(" ", text).split())


def answerable(
    judgments: Judgments, documents: Documents, notes: list[str], missing: list[str]
) -> list[Topic]:
    topics = judgments.topics(documents, notes, missing)
    hopeless = [topic.id for topic in topics if not topic.findable(documents)]
    if len(hopeless) == len(topics):
        lacking = f", which lacks {missing[0]!r}, for one" if missing else ""
        raise SourceError(f"nothing that {judgments.location} calls relevant is in the index{lacking}")
    unread = [name for name, hit in documents.hits.items() if not hit.preview]
    note(notes, "judged documents that the index lacks", missing)
    note(notes, "pictures that are still to be read", unread)
    note(notes, "topics left out for want of a relevant picture in the index", hopeless)
    return [topic for topic in topics if topic.findable(documents)]


def note(notes: list[str], heading: str, names: Sequence[str]) -> None:
    if names:
        more = ", …" if len(names) > _MOST_NAMED else ""
        notes.append(f"{heading} ({len(names):,}): {', '.join(names[:_MOST_NAMED])}{more}")
