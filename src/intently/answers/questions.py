"""Reading what a caller asks, and running its first stage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic

from intently.answers.order import Order
from intently.clicks.crowd import Crowd
from intently.core.clicks import Clicks
from intently.core.errors import QueryError
from intently.core.limits import MAX_EXAMPLES, POOL_SIZE
from intently.core.memo import Recent
from intently.core.pool import Pool
from intently.core.query import Example, Query, Stage
from intently.core.region import Box
from intently.core.visits import Thing
from intently.ingest.outside import Outside
from intently.ranking.method import Method, Named
from intently.retrieval.examples import Given, example_of
from intently.retrieval.facets import Facets
from intently.retrieval.filters import Where, conditions_of
from intently.retrieval.regions import boxed
from intently.retrieval.search import Request, Search, Searched
from intently.retrieval.snapshot import Snapshot
from intently.retrieval.statements import Said, statements_of
from intently.retrieval.suggestions import Suggestions
from intently.retrieval.syntax import parse
from intently.retrieval.thesaurus import thesaurus_with
from intently.store.folder import SYNONYMS, TRAINED
from intently.store.model import Model
from intently.store.trained import Shelf

# About what a pool takes with its space, and what a first stage and an order take for each candidate.
_POOL_BYTES, _SEARCH_BYTES, _ORDER_BYTES = 7 << 20, 70, 40
_MOST_BYTES, _FEWEST_KEPT = 400 << 20, 4
_MOST_PAGING = 1000
_TELLING_MATCHES = 200


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    like: Given | Sequence[Given] = ()
    unlike: Given | Sequence[Given] = ()
    where: Where | None = None
    first_page: str | None = None  # its id; all of one search's pages see the same clicks
    box: Box | None = None
    attributes: Said | Sequence[Said] = ()
    concept: str | None = None


@dataclass(frozen=True, slots=True)
class Inquiry(Generic[Searched]):
    """A question, as far as its first stage."""

    text: str
    query: Query
    search: Search[Searched]
    pool: Pool


class Inquiries:
    """Serves one snapshot. The latest pools are kept, so that a click finds its query's space ready."""

    def __init__(self, snapshot: Snapshot, model: Model, outside: Outside, crowd: Crowd) -> None:
        self.snapshot, self.model, self.outside, self.crowd = snapshot, model, outside, crowd
        self.facets, self.suggestions = Facets(snapshot), Suggestions(snapshot, model)
        count = len(snapshot.candidates)
        self._pools = Recent[Request, tuple[Search[Snapshot], Pool]](
            _fitting(_POOL_BYTES + _SEARCH_BYTES * count, _MOST_BYTES)
        )
        self.orders = Recent[object, Order](_fitting(_ORDER_BYTES * (count + POOL_SIZE), _MOST_BYTES // 8))
        self._paging = Recent[object, Clicks | None](_MOST_PAGING)

    def understand(self, question: Question, method: Named[Any]) -> tuple[Query, Request]:
        parsed = parse(question.text)
        query = Query(parsed.words, self._read(question.like), self._read(question.unlike))
        statements = statements_of(question.attributes, query.like, lambda given: self._read(given)[0])
        query = replace(query, statements=statements, trained=Shelf.now(self.snapshot.store.folder / TRAINED))
        if question.box is not None:
            given = examples_in(question.like)
            query = boxed(query, given, question.box, self.snapshot, self.model, self.outside)
        if set(query.like) & set(query.unlike):
            raise QueryError("the same picture cannot be both liked and disliked")
        thesaurus = thesaurus_with(self.snapshot.store.folder / SYNONYMS)
        conditions, examples = tuple(conditions_of(question.where)), () if query.words else query.like
        return query, Request(parsed, conditions, method.stage(query), thesaurus, examples)

    def open(self, question: Question, method: Named[Any]) -> Inquiry[Snapshot]:
        """Run the first stage that the method wants."""
        query, request = self.understand(question, method)
        search, pool = self._run(request)
        clicks = self._clicks(question, pool) if request.stage is Stage.HYBRID else None
        return Inquiry(question.text, replace(query, clicks=clicks), search, pool)

    def vary(self, inquiry: Inquiry[Snapshot], **changes: Any) -> Inquiry[Snapshot]:
        """The same question, with parts of its request changed."""
        search, pool = self._run(replace(inquiry.search.request, **changes))
        return replace(inquiry, search=search, pool=pool)

    def order(self, inquiry: Inquiry[Snapshot], method: Method) -> Order:
        """The latest are kept, since further pages, counts and details all ask for the same one."""

        def make() -> Order:
            return Order(inquiry.search, inquiry.pool, method(inquiry.query, inquiry.pool))

        return self.orders.get((inquiry.search.request, inquiry.query, method.name), make)

    def _clicks(self, question: Question, pool: Pool) -> Clicks | None:
        def best() -> list[Thing]:
            return self.crowd.things.of(
                pool.candidates[pool.prior.matches & pool.has_picture][:_TELLING_MATCHES]
            )

        def hear() -> Clicks | None:
            heard = self.crowd.hear(question.text, best)
            return (heard and heard.by_candidate) or None

        if not question.first_page:
            return hear()
        forgettings = self.crowd.activity.setting("forgettings", 0)
        return self._paging.get((question.first_page, question.text, forgettings), hear)

    def _run(self, request: Request) -> tuple[Search[Snapshot], Pool]:
        def make() -> tuple[Search[Snapshot], Pool]:
            search = Search(self.snapshot, self.model, request)
            return search, search.pool()

        # A pool that is not cut is too large to keep.
        return make() if request.stage is Stage.EVERYTHING else self._pools.get(request, make)

    def _read(self, given: Given | Sequence[Given]) -> tuple[Example, ...]:
        return tuple(example_of(each, self.snapshot, self.outside) for each in examples_in(given))


def examples_in(given: Given | Sequence[Given]) -> Sequence[Given]:
    several = [given] if isinstance(given, Given) else given or ()
    if len(several) > MAX_EXAMPLES:
        raise QueryError(f"a search takes at most {MAX_EXAMPLES} likes and as many dislikes")
    return several


def _fitting(each: int, budget: int) -> int:
    return max(budget // each, _FEWEST_KEPT)
