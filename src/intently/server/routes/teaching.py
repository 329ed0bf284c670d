"""Concepts: anyone who searches may list them, and only the owner teaches them."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from intently.core.concepts import ConceptSummary, LabelReport, Link
from intently.core.limits import (
    MAX_CONCEPTS,
    MAX_OUTSIDE_BYTES,
    MAX_QUERY_CHARS,
    MAX_QUESTIONS,
    MAX_SELECTION,
)
from intently.server.access import Role
from intently.server.files import AS_ANSWER, AS_BODY, Ending, read_by, written_by
from intently.server.routing import Calling, router_for
from intently.server.shapes import Hit, answer

listing = router_for(Role.VISITOR, "Concepts")
router = router_for(Role.OWNER, "Concepts")
imports = router_for(Role.OWNER, "Concepts", most_bytes=MAX_OUTSIDE_BYTES)

Ids = Annotated[list[str], Field(max_length=MAX_SELECTION)]


class Named(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str


class Defined(Named):
    prompt: str | None = Field(None, description="Words for what it shows, if not its name.")
    opposite: str | None = Field(None, description="Words for what it does not.")


class Asking(Named):
    limit: int = Field(5, ge=0, le=MAX_QUESTIONS)
    method: str = "auto"


class Answers(Named):
    yes: Ids = []
    no: Ids = []
    skip: Ids = Field([], description="Pictures that are unclear, and not to be asked about again.")
    forget: Ids = Field([], description="Pictures whose answers are taken back.")


class Linked(Named):
    keyword: str
    weight: float = Field(1, allow_inf_nan=False, description="0 deletes the link.")


class Chosen(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: list[str] = Field([], max_length=MAX_CONCEPTS, description="With none, all.")
    format: Literal["csv", "tsv", "jsonl"] = "csv"


@dataclass(frozen=True, slots=True)
class Offered:
    """A concept as a visitor sees it."""

    name: str
    is_taught: bool


@listing.get("/concepts", response_model=list[ConceptSummary | Offered])
async def concepts(call: Calling) -> Response:
    """What `concept` takes, those that were taught first. The owner also gets prompts and counts."""
    found = await call.service.lanes.searches.run(lambda: call.index.concepts.list())
    return answer(
        found
        if call.role is Role.OWNER
        else [Offered(each.name, not each.is_starter or each.yes + each.no > 0) for each in found]
    )


@router.post("/concepts", response_model=ConceptSummary)
async def add_concept(call: Calling, asked: Defined) -> Response:
    """Name a concept, or change its prompt."""
    return answer(await call.service.lanes.slow.run(call.index.concepts.add, **asked.model_dump()))


@router.post("/concepts/remove", response_model=Named)
async def remove_concept(call: Calling, asked: Named) -> Response:
    """Delete a concept, with its answers and its links."""
    await call.service.lanes.slow.run(call.index.concepts.remove, asked.name)
    return answer(asked)


@router.get("/concepts/questions", response_model=list[Hit])
async def concept_questions(call: Calling, asked: Annotated[Asking, Query()]) -> Response:
    """The pictures whose answers would teach it most. `confidence` is each one's present chance."""
    call.service.require_model()
    hits = await call.service.lanes.slow.run(call.index.concepts.ask, **asked.model_dump())
    return answer(list(map(Hit.of, hits)))


@router.get("/concepts/answers", response_model=dict[str, bool])
async def concept_answers(call: Calling, asked: Annotated[Named, Query()]) -> Response:
    """By picture, whether it was said to show the concept."""
    return answer(await call.service.lanes.slow.run(call.index.concepts.answers, asked.name))


@router.post("/concepts/answers", response_model=ConceptSummary)
async def answer_concept(call: Calling, asked: Answers) -> Response:
    """Say which pictures, by id, show the concept. A later answer replaces an earlier one."""
    return answer(await call.service.lanes.slow.run(call.index.concepts.answer, **asked.model_dump()))


@router.get("/concepts/links", response_model=list[Link])
async def concept_links(call: Calling) -> Response:
    """The links by which keywords choose concepts, as they were set."""
    return answer(await call.service.lanes.slow.run(call.index.concepts.links))


@router.post("/concepts/links", response_model=list[Link])
async def link_concept(call: Calling, asked: Linked) -> Response:
    """Set one link's weight, and give all the links."""
    await call.service.lanes.slow.run(call.index.concepts.link, asked.keyword, asked.name, asked.weight)
    return await concept_links(call)


@router.get("/concepts/weights", response_model=dict[str, float])
async def concept_weights(call: Calling, q: Annotated[str, Query(max_length=MAX_QUERY_CHARS)]) -> Response:
    """How strongly these words choose each concept, with what was learned from use."""
    call.service.require_model()
    return answer(await call.service.lanes.after_log(partial(call.index.concepts.weights, q)))


@router.get("/concepts/chances", response_class=Response, responses=AS_ANSWER)
async def concept_chances(call: Calling, asked: Annotated[Chosen, Query()]) -> Response:
    """A table of every picture's chance of showing each concept."""
    call.service.require_model()
    return await call.service.lanes.slow.run(
        written_by, lambda path: call.index.concepts.label(path, *asked.name), f"chances.{asked.format}"
    )


@router.get("/concepts/export", response_class=Response, responses=AS_ANSWER)
async def export_concepts(call: Calling, asked: Annotated[Chosen, Query()]) -> Response:
    """What was taught, as a file that can be imported."""
    return await call.service.lanes.slow.run(
        written_by, lambda path: call.index.concepts.export(path, *asked.name), f"concepts.{asked.format}"
    )


@imports.post("/concepts/import", response_model=LabelReport, openapi_extra=AS_BODY)
async def import_concepts(call: Calling, request: Request, format: Ending = "csv") -> Response:
    """Take in the answers of the file that is the request's body."""
    load, body = call.index.concepts.load, await request.body()
    return answer(await call.service.lanes.slow.run(read_by, load, f"concepts.{format}", body))
