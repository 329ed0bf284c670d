"""Reading what a caller asks, and running its first stage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Generic

from intently.core.errors import QueryError
from intently.core.limits import MAX_EXAMPLES
from intently.core.pool import Pool
from intently.core.query import Example, Query, Stage
from intently.ingest.outside import Outside
from intently.ranking.method import Named
from intently.retrieval.examples import Given, example_of
from intently.retrieval.facets import Facets
from intently.retrieval.filters import Where, conditions_of
from intently.retrieval.search import Request, Search, Searched
from intently.retrieval.snapshot import Snapshot
from intently.retrieval.suggestions import Suggestions
from intently.retrieval.syntax import parse
from intently.retrieval.thesaurus import thesaurus_with
from intently.store.folder import SYNONYMS
from intently.store.model import Model

_REMEMBERED = 8


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    like: Given | Sequence[Given] = ()
    unlike: Given | Sequence[Given] = ()
    where: Where | None = None


@dataclass(frozen=True, slots=True)
class Inquiry(Generic[Searched]):
    """A question, as far as its first stage."""

    text: str
    query: Query
    search: Search[Searched]
    pool: Pool


class Inquiries:
    """Serves one snapshot. The latest pools are kept, so that a click finds its query's space ready."""

    def __init__(self, snapshot: Snapshot, model: Model, outside: Outside) -> None:
        self.snapshot, self.model, self.outside = snapshot, model, outside
        self.facets, self.suggestions = Facets(snapshot), Suggestions(snapshot, model)
        # No bound method, since a cycle would keep the revision's files open after it is replaced.
        self._first_stage = lru_cache(_REMEMBERED)(partial(_first_stage, snapshot, model))

    def understand(self, question: Question, method: Named[Any]) -> tuple[Query, Request]:
        parsed = parse(question.text)
        query = Query(parsed.words, self._read(question.like), self._read(question.unlike))
        if set(query.like) & set(query.unlike):
            raise QueryError("the same picture cannot be both liked and disliked")
        thesaurus = thesaurus_with(self.snapshot.store.folder / SYNONYMS)
        conditions, examples = tuple(conditions_of(question.where)), () if query.words else query.like
        return query, Request(parsed, conditions, method.stage(query), thesaurus, examples)

    def open(self, question: Question, method: Named[Any]) -> Inquiry[Snapshot]:
        """Run the first stage that the method wants."""
        query, request = self.understand(question, method)
        return Inquiry(question.text, query, *self._run(request))

    def vary(self, inquiry: Inquiry[Snapshot], **changes: Any) -> Inquiry[Snapshot]:
        """The same question, with parts of its request changed."""
        search, pool = self._run(replace(inquiry.search.request, **changes))
        return replace(inquiry, search=search, pool=pool)

    def _run(self, request: Request) -> tuple[Search[Snapshot], Pool]:
        """A pool that is not cut is too large to keep."""
        return (self._first_stage.__wrapped__ if request.stage is Stage.EVERYTHING else self._first_stage)(
            request
        )

    def _read(self, given: Given | Sequence[Given]) -> tuple[Example, ...]:
        return tuple(example_of(each, self.snapshot, self.outside) for each in examples_in(given))


def examples_in(given: Given | Sequence[Given]) -> Sequence[Given]:
    several = [given] if isinstance(given, Given) else given or ()
    if len(several) > MAX_EXAMPLES:
        raise QueryError(f"a search takes at most {MAX_EXAMPLES} likes and as many dislikes")
    return several


def _first_stage(snapshot: Snapshot, model: Model, request: Request) -> tuple[Search[Snapshot], Pool]:
    search = Search(snapshot, model, request)
    return search, search.pool()
