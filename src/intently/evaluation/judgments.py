"""The one shape of judgments, whether they come as labels or as TREC files."""

from collections.abc import Sequence
from typing import Protocol

from intently.evaluation.cases import Topic
from intently.evaluation.documents import Documents

_MOST_NAMED = 3


class Judgments(Protocol):
    """They are read, and so checked, before any picture is."""

    location: str

    @property
    def secret_columns(self) -> Sequence[str]:
        """The names of columns that could give the answers away."""

    def topics(self, documents: Documents, notes: list[str], missing: list[str]) -> list[Topic]:
        """Add to `missing` what is judged but is not among the documents."""


def note(notes: list[str], heading: str, names: Sequence[str]) -> None:
    if names:
        more = ", …" if len(names) > _MOST_NAMED else ""
        notes.append(f"{heading} ({len(names):,}): {', '.join(names[:_MOST_NAMED])}{more}")
