"""Reading what a caller asks, and running its first stage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic

from intently.answers.order import Line, Order
from intently.clicks.crowd import Crowd
from intently.clicks.network import Network
from intently.core.arrays import Ints
from intently.core.clicks import Clicks
from intently.core.concepts import NO_CONCEPT, key_of
from intently.core.errors import QueryError
from intently.core.example import Example
from intently.core.limits import MAX_EXAMPLES
from intently.core.memo import Recent
from intently.core.pool import Pool
from intently.core.query import VECTOR, Query, Stage
from intently.core.region import Box
from intently.core.results import Label
from intently.core.visits import Thing
from intently.ingest.callers.outside import Outside
from intently.ranking.auto import default
from intently.ranking.by_concept import concept_network
from intently.ranking.method import Method, Named, Need
from intently.retrieval.concepts.book import Book
from intently.retrieval.corpora.filters import Condition, Where, conditions_of
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.evidence.examples import Given, example_of
from intently.retrieval.evidence.regions import boxed
from intently.retrieval.evidence.statements import Said, statements_of
from intently.retrieval.facets import Facets
from intently.retrieval.search import Request, Search, Searched
from intently.retrieval.suggestions import Suggestions
from intently.retrieval.words.syntax import parse
from intently.retrieval.words.thesaurus import thesaurus_with
from intently.store.folder import SYNONYMS, TRAINED
from intently.store.model import Model
from intently.store.trained import Shelf

# About what a pool takes with its space, and what its first stage takes for each place.
_POOL_BYTES, _SEARCH_BYTES = 8 << 20, 10
_MOST_BYTES, _MOST_BYTES_IF_LARGE, _FEWEST_KEPT = 400 << 20, 200 << 20, 4  # its own tables take more
_WHOLE_ORDERS = 2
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
    book: Book | None = None

    def taught(self, candidates: Ints) -> list[tuple[Label, ...]]:
        """For each, the owner's concepts that it likely shows."""
        if not (self.book and self.book.owned()):
            return [()] * len(candidates)
        return self.book.labels(self.search.features(VECTOR, candidates))


class Inquiries:
    """Serves one snapshot. The latest pools are kept, so that a click finds its query's space ready."""

    def __init__(self, snapshot: Snapshot, model: Model, outside: Outside, crowd: Crowd) -> None:
        self.snapshot, self.model, self.outside, self.crowd = snapshot, model, outside, crowd
        self.facets, self.suggestions = Facets(snapshot), Suggestions(snapshot, model)
        self.book = Book(snapshot, model)
        self.network = Network(self.book, crowd)
        room = _MOST_BYTES_IF_LARGE if snapshot.is_large else _MOST_BYTES
        kept = max(room // (_POOL_BYTES + _SEARCH_BYTES * len(snapshot.candidates)), _FEWEST_KEPT)
        self._pools = Recent[Request, tuple[Search[Snapshot], Pool]](kept)
        self.orders = Recent[object, Order](kept)  # no more, since each holds its pool
        self._wholes = Recent[Order, Line](_WHOLE_ORDERS)
        self._paging = Recent[object, tuple[Clicks | None, str | None]](_MOST_PAGING)

    def understand(self, question: Question, method: Named[Any]) -> tuple[Query, Request]:
        parsed = parse(question.text)
        query = Query(parsed.words, self._read(question.like), self._read(question.unlike))
        statements = statements_of(question.attributes, query.like, lambda given: self._read(given)[0])
        query = replace(query, statements=statements, trained=Shelf.now(self.snapshot.store.folder / TRAINED))
        if question.box is not None:
            given = examples_in(question.like)
            query = boxed(query, given, question.box, self.snapshot, self.outside)
        if set(query.like) & set(query.unlike):
            raise QueryError("the same picture cannot be both liked and disliked")
        thesaurus = thesaurus_with(self.snapshot.store.folder / SYNONYMS)
        conditions, examples = self.conditions(question.where), () if query.words else query.like
        return self._with_concept(
            question, method, query, Request(parsed, conditions, method.stage(query), thesaurus, examples)
        )

    def conditions(self, where: Where | None) -> tuple[Condition, ...]:
        return self.book.resolved(conditions_of(where))

    def open(self, question: Question, method: Named[Any]) -> Inquiry[Snapshot]:
        """Run the first stage that the method wants."""
        query, request = self.understand(question, method)
        search, pool = self._run(request)
        clicks, linked = self._heard(question, pool) if request.stage is Stage.HYBRID else (None, None)
        says_more = question.concept or query.like or query.unlike or query.statements
        if linked and method is default.METHOD and not says_more and linked in self.book.entries():
            query = replace(query, concept=self.book.named(linked, is_manual=False))
        return Inquiry(question.text, replace(query, clicks=clicks), search, pool, self.book)

    def vary(self, inquiry: Inquiry[Snapshot], **changes: Any) -> Inquiry[Snapshot]:
        """The same question, with parts of its request changed."""
        search, pool = self._run(replace(inquiry.search.request, **changes))
        return replace(inquiry, search=search, pool=pool)

    def order(self, inquiry: Inquiry[Snapshot], method: Method) -> Order:
        """The latest are kept, since further pages, counts and details all ask for the same one."""

        def make() -> Order:
            return Order(inquiry.search, inquiry.pool, method(inquiry.query, inquiry.pool), self._wholes)

        return self.orders.get((inquiry.search.request, inquiry.query, method.name), make)

    def _with_concept(
        self, question: Question, method: Named[Any], query: Query, request: Request
    ) -> tuple[Query, Request]:
        """A manual choice wins, and picks the pool too, unless the method has a classifier of its own."""
        if question.concept and key_of(question.concept) != NO_CONCEPT:
            concept = self.book.named(question.concept)
            picks = Need.CONCEPT in method.heeds and request.stage is not Stage.TEXT
            query = replace(query, concept=concept, shows_senses=False)
            return query, replace(request, concept=concept if picks else None)
        if (
            method.name.partition(":")[0] == concept_network.METHOD.name
            and query.words
            and not question.concept
        ):
            _, pool = self._run(request)
            results = pool.vectors[pool.prior.matches & pool.has_picture][:_TELLING_MATCHES]
            if linked := self.network.choose(question.text, results):
                query = replace(query, concept=self.book.named(linked, is_manual=False))
        return query, request

    def _heard(self, question: Question, pool: Pool) -> tuple[Clicks | None, str | None]:
        """What others have made of these words: their clicks, and the concept to which they are linked."""

        def best() -> list[Thing]:
            return self.crowd.things.of(
                pool.candidates[pool.prior.matches & pool.has_picture][:_TELLING_MATCHES]
            )

        def hear() -> tuple[Clicks | None, str | None]:
            heard = self.crowd.hear(question.text, best)
            return (heard and heard.by_candidate) or None, self.network.choose(question.text)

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
