"""Searches, senses, counts, suggestions and details."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.background import BackgroundTask

from intently.answers.listing import Listed, listed_methods
from intently.core import results
from intently.core.errors import IntentlyError
from intently.core.limits import MAX_EXAMPLES, MAX_FILTERS, MAX_PAGE_HITS, MAX_QUESTIONS
from intently.core.results import Count
from intently.core.spelling import written_box
from intently.server.access import Role
from intently.server.callers import LoggedId, Visiting
from intently.server.lanes import Lane, Outcome
from intently.server.routing import Call, Calling, router_for
from intently.server.shapes import Details, Hit, Results, Sense, answer

router = router_for(Role.VISITOR, "Search")

_UNLIKE = "Ids of pictures to move away from."
ATTRIBUTES = '"more formal" than the last like, or "less dark@ID"; or "shiny", which is to stand out.'


class Words(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: str = Field("", description='Words, "phrases" and -exclusions. With none, pictures are listed.')
    like: list[str] = Field([], max_length=MAX_EXAMPLES, description="Ids of pictures or uploads.")
    where: list[str] = Field([], max_length=MAX_FILTERS, description="Filters, such as date>=2020.")
    method: str = Field("auto", description="One of those that `methods` lists, and its options.")

    def options(self) -> dict[str, Any]:
        """All but the words and what is for the log, as the index takes them."""
        others = {"q", *Visiting.model_fields}
        return {name: getattr(self, name) for name in type(self).model_fields if name not in others}

    @property
    def is_heavy(self) -> bool:
        return False


class Intent(Words):
    unlike: list[str] = Field([], max_length=MAX_EXAMPLES, description=_UNLIKE)
    sense: list[str] = Field([], max_length=MAX_EXAMPLES, description="Ids or names of the query's senses.")
    box: str | None = Field(None, description="X0,Y0,X1,Y1: an object on the first like, in its pixels.")
    attribute: list[str] = Field([], max_length=MAX_EXAMPLES, description=ATTRIBUTES)
    concept: str | None = Field(None, description='A name, or "none" so that the words choose none.')

    def options(self) -> dict[str, Any]:
        options = super().options()
        options["attributes"] = options.pop("attribute")
        return options | {"box": written_box(self.box) if self.box else None}

    @property
    def is_heavy(self) -> bool:
        return bool(self.box or self.attribute or self.concept)


class Paged(Visiting, Intent):
    sort: Literal["relevance", "newest", "oldest"] = "relevance"
    limit: int = Field(20, ge=0, le=MAX_PAGE_HITS)
    offset: int = Field(0, ge=0, le=10**9)
    explain: bool = Field(False, description="Give each hit its reasons, as `why`.")
    after: LoggedId | None = Field(None, description="The first page's query_id, so that the order holds.")


class Grouped(Words):
    limit: int = Field(0, ge=0, le=MAX_PAGE_HITS, description="How many hits to give with each sense.")


class Unsure(Words):
    unlike: list[str] = Field([], max_length=MAX_EXAMPLES, description=_UNLIKE)
    skip: list[str] = Field([], max_length=MAX_EXAMPLES, description="Ids of pictures not to ask about.")
    limit: int = Field(5, ge=0, le=MAX_QUESTIONS)

    @property
    def is_heavy(self) -> bool:
        return True


class Offering(Intent):
    limit: int = Field(6, ge=0, le=MAX_EXAMPLES)


class Counted(Intent):
    by: list[str] = Field(["year"], description="year, folder, site, orientation, concept, or a column.")


class Focused(Intent):
    key: str | None = Field(None, description="Which product is meant, where several share the picture.")


async def searching(
    call: Call, asked: Words, work: Callable[[], Outcome], lane: Lane | None = None
) -> Outcome:
    """Do the work of a search, once its pictures are there and the model is."""
    service = call.service
    if service.upstream:
        service.require_model()
        scope = await service.lanes.upstream.run(service.upstream.scope, asked.q)
        asked.where = [*asked.where, scope]  # type: ignore[list-item]

    def when_ready() -> Outcome:
        service.require_model_for(asked.q)
        if asked.is_heavy:
            service.require_model()
        return work()

    return await (lane or service.lanes.for_search(asked.method, asked.is_heavy)).run(when_ready)


@router.get("/search", response_model=Results)
async def search(call: Calling, asked: Annotated[Paged, Query()]) -> Response:
    """Find pictures by words, by examples, or by both. Matches come first, and then weak results."""

    def work() -> tuple[results.Results, Response]:
        found = call.index.search(asked.q, **asked.options())
        return found, answer(Results.of(found))

    found, response = await searching(call, asked, work)
    is_search = asked.q.strip() or asked.like  # and not a mere listing
    if asked.log and is_search and (found or (asked.limit and not asked.offset)):
        narrowed = (
            bool(asked.like or asked.unlike or asked.sense or asked.attribute) or asked.sort != "relevance"
        )
        page = {
            "offset": asked.offset,
            "columns": asked.columns,
            "narrowed": narrowed,
            "concept": asked.concept,
        }
        call.log_visit(found.query_id, asked.client_id, asked.q, found, **page)
    return response


@router.get("/senses", response_model=list[Sense])
async def senses(call: Calling, asked: Annotated[Grouped, Query()]) -> Response:
    """Share a query's matches out among its meanings. Afterwards it readies the query for its first like."""

    def work() -> Response:
        found = call.index.senses(asked.q, **asked.options())
        call.service.actions.offer(asked.q, [sense.cover for sense in found])
        return answer(list(map(Sense.of, found)))

    async def expect_clicks() -> None:
        with suppress(HTTPException, IntentlyError):  # the first like will do it then
            await call.service.lanes.searches.run(call.index.expect_clicks, asked.q, asked.where)

    response = await searching(call, asked, work)
    response.background = BackgroundTask(expect_clicks)  # while the searcher looks at the results
    return response


@router.get("/questions", response_model=list[Hit])
async def questions(call: Calling, asked: Annotated[Unsure, Query()]) -> Response:
    """The pictures whose answers would tell most. Send a yes back as `like`, and a no as `unlike`."""

    def work() -> Response:
        return answer(list(map(Hit.of, call.index.questions(asked.q, **asked.options()))))

    return await searching(call, asked, work)


@router.get("/attributes", response_model=list[str])
async def attributes(call: Calling, asked: Annotated[Offering, Query()]) -> Response:
    """Attributes worth asking for more or less of, in this search."""

    def work() -> Response:
        options = asked.options()
        del options["method"]
        return answer(call.index.attributes(asked.q, **options))

    return await searching(call, asked, work)


@router.get("/counts", response_model=dict[str, list[Count]])
async def counts(call: Calling, asked: Annotated[Counted, Query()]) -> Response:
    """Count a search's matches by each value of something. A value's `filter`, as `where`, chooses it."""

    def work() -> Response:
        return answer(call.index.counts(asked.q, **asked.options()))

    return await searching(call, asked, work)


@router.get("/pictures/{id}", response_model=Details)
async def details(call: Calling, id: str, asked: Annotated[Focused, Query()]) -> Response:
    """One picture as this search judges it, with its reasons, its places and its near-copies."""

    def work() -> Response:
        options = asked.options()
        return answer(Details.of(call.index.details((id, options.pop("key")), asked.q, **options)))

    return await searching(call, asked, work)


@router.get("/suggestions", response_model=list[str])
async def suggestions(call: Calling, q: str, limit: Annotated[int, Query(ge=0, le=100)] = 8) -> Response:
    """Complete a query from the collection's words, and from queries that three or more people have made."""
    if call.service.upstream:  # its words would tell what even one person has searched for
        return answer([])
    return answer(await call.service.lanes.searches.run(call.index.suggest, q, limit))


@router.get("/methods", response_model=list[Listed])
async def methods(call: Calling) -> Response:
    """The methods that rank, group and ask, and what each needs."""

    def work() -> list[Listed]:
        from intently.training import TRAINERS

        return listed_methods(TRAINERS)[0]

    return answer(await call.service.lanes.searches.run(work))
