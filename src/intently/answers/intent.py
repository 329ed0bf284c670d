"""What a search may say besides its words."""

from collections.abc import Sequence
from typing import Any, TypedDict

from intently.answers.questions import Inquiries, Inquiry, Question
from intently.answers.senses import Chosen, inquire
from intently.core.region import Box
from intently.ranking.method import Method
from intently.retrieval.corpora.filters import Where
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.evidence.examples import Given
from intently.retrieval.evidence.statements import Said


class Intent(TypedDict, total=False):
    like: Given | Sequence[Given]
    unlike: Given | Sequence[Given]
    sense: Chosen | Sequence[Chosen] | None
    where: Where | None
    box: Box | None
    attributes: Said | Sequence[Said]
    concept: str | None


def asked(
    query: str | None, intent: Intent, first_page: str | None = None
) -> tuple[Question, Chosen | Sequence[Chosen] | None]:
    if unknown := sorted(intent.keys() - Intent.__annotations__.keys()):
        raise TypeError(f"a search has no keyword {unknown[0]!r}")
    rest: dict[str, Any] = dict(intent)
    sense = rest.pop("sense", None)
    return Question(query or "", **rest, first_page=first_page), sense


def inquiry_of(
    inquiries: Inquiries, method: Method, query: str | None, intent: Intent, first_page: str | None = None
) -> Inquiry[Snapshot]:
    question, sense = asked(query, intent, first_page)
    return inquire(inquiries, question, method, sense)
