"""Re-ranking another engine's results, in the shapes that Jina's and Cohere's clients send."""

import uuid
from dataclasses import asdict, dataclass, replace
from typing import Any

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field

from intently.core.errors import QueryError
from intently.core.limits import MAX_CANDIDATES, MAX_EXAMPLES, MAX_OUTSIDE_BYTES
from intently.core.locations import is_url
from intently.core.results import Ranked
from intently.server.access import Role
from intently.server.callers import LoggedId, Visiting
from intently.server.routes.searching import ATTRIBUTES
from intently.server.routing import API, Call, Calling, router_for
from intently.server.shapes import answer

router = router_for(Role.CALLER, "Re-ranking", prefix="", most_bytes=MAX_OUTSIDE_BYTES)


class Document(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str | int | None = Field(
        default=None, description="A manifest's id or a picture's. If it is known, it wins."
    )
    image: str | None = Field(default=None, description="A URL, a data URI, base64, or an id.")
    text: str | None = None


class Offer(BaseModel):
    query: str | Document = Field(description="Words, a picture's URL or data URI, or an object with either.")
    documents: list[str | Document] = Field(
        max_length=MAX_CANDIDATES, description="Best first. A string is an id, a URL, a data URI or a text."
    )
    rank_fields: list[str] | None = Field(
        None, max_length=100, description="The fields that make an object's text."
    )
    like: str | list[str] | None = Field(
        [], description=f"Up to {MAX_EXAMPLES} pictures, each named as an `image` is."
    )
    method: str = "auto"
    deadline: float = Field(10, ge=0, le=120, description="Seconds to wait for pictures that are new.")

    def arguments(self) -> dict[str, Any]:
        """As the index takes them. No string may name a local file."""
        query = self.query
        if isinstance(query, str):
            is_picture = query.startswith("data:image/") or (is_url(query) and len(query.split()) == 1)
            query = Document(image=query) if is_picture else Document(text=query)
        like = [self.like] if isinstance(self.like, str) else self.like or []
        return {
            "query": query.text,
            "candidates": list(map(self._candidate, self.documents)),
            "like": [str(each) for each in (query.image or query.id, *like) if each is not None],
            "method": self.method,
            "deadline": self.deadline,
            "paths": False,
        }

    def _candidate(self, document: str | Document) -> str | dict[str, Any]:
        if isinstance(document, str):
            return document
        given = _given(document) or {"text": ""}
        if self.rank_fields:
            cells = (given.get(name) for name in self.rank_fields)
            given["text"] = "\n".join(str(cell) for cell in cells if cell is not None)
        if not given.keys() & {"id", "image", "text"}:
            raise QueryError(
                "a document has an id, an image or a text, or else name its fields in rank_fields"
            )
        return given


class Reranking(Visiting, Offer):
    """Other fields, such as `max_tokens_per_doc`, are accepted and have no effect."""

    model: str | None = Field(default=None, description="Any name. It is only echoed.")
    top_n: int | None = Field(default=None, ge=1)
    return_documents: bool | None = Field(
        default=None, description="By default, true at /v1 and false at /v2."
    )
    unlike: str | list[str] | None = []
    attributes: list[str] = Field([], max_length=MAX_EXAMPLES, description=ATTRIBUTES)
    concept: str | None = None
    query_id: LoggedId | None = Field(default=None, description="Your own UBI id for this search.")


@dataclass(frozen=True, slots=True)
class Result:
    """`problem` says why a document was not seen, and kept its place. `id` can be passed as `like`."""

    index: int
    relevance_score: float
    is_match: bool
    id: str | None
    problem: str | None


@dataclass(frozen=True, slots=True)
class Echoed(Result):
    document: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Reranked:
    """Events refer to it by `query_id`, which is the same as `id`."""

    id: str
    query_id: str
    model: str
    results: list[Echoed | Result]
    usage: dict[str, int]
    meta: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    cover: Result
    results: list[Result]


@router.post("/v1/rerank", response_model=Reranked)
async def rerank_v1(call: Calling, asked: Reranking) -> Response:
    """Jina's shape, and Cohere's first. Documents are echoed unless `return_documents` is false."""
    return await _rerank(call, asked, "1", asked.return_documents is not False)


@router.post("/v2/rerank", response_model=Reranked)
async def rerank_v2(call: Calling, asked: Reranking) -> Response:
    """Cohere's second shape. Objects are taken as documents too."""
    return await _rerank(call, asked, "2", bool(asked.return_documents))


@router.post(f"{API}/senses", response_model=list[Group])
async def senses_of_documents(call: Calling, asked: Offer) -> Response:
    """Share the documents that match out among the query's meanings."""
    call.service.require_model()
    senses = await call.service.lanes.outside.run(lambda: call.index.senses(**asked.arguments()))
    return answer(
        [Group(sense.name, _result(sense.cover), list(map(_result, sense.hits))) for sense in senses]
    )


async def _rerank(call: Call, asked: Reranking, version: str, echoes: bool) -> Response:
    id, arguments = asked.query_id or uuid.uuid4().hex, asked.arguments()

    def work() -> tuple[list[Ranked], Response]:
        ranked = call.index.rerank(
            **arguments, unlike=asked.unlike or (), attributes=asked.attributes, concept=asked.concept
        )[: asked.top_n]
        results = list(map(_result, ranked))
        if echoes:
            results = [
                Echoed(**asdict(each), document=_echo(asked.documents[each.index])) for each in results
            ]
        meta = {"api_version": {"version": version}}
        return ranked, answer(Reranked(id, id, asked.model or "intently", results, {"total_tokens": 0}, meta))

    call.service.require_model()
    ranked, response = await call.service.lanes.outside.run(work)
    if asked.log:
        shown = [replace(each, candidate=None) for each in ranked]  # or whole pictures would wait in the lane
        page = {
            "columns": asked.columns,
            "narrowed": bool(arguments["like"] or asked.unlike or asked.attributes),
            "concept": asked.concept,
        }
        call.log_visit(id, asked.client_id, arguments["query"] or "", shown, **page)
    return response


def _result(ranked: Ranked) -> Result:
    return Result(ranked.index, ranked.score, ranked.is_match, ranked.id, ranked.problem)


def _given(document: Document) -> dict[str, Any]:
    return {name: value for name, value in document if value is not None}


def _echo(document: str | Document) -> dict[str, Any]:
    if isinstance(document, str):
        return {"text": document}
    return {name: value for name, value in _given(document).items() if isinstance(value, str | int)}
