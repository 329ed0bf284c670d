"""What the owner makes of their own knowledge: trained methods, and classes from lists of attributes."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from intently.core.limits import MAX_FILTERS, MAX_OUTSIDE_BYTES
from intently.core.trained import TrainReport
from intently.server.access import Role
from intently.server.files import AS_BODY, Ending, read_by
from intently.server.routing import Calling, router_for
from intently.server.shapes import answer

router = router_for(Role.OWNER, "Training", most_bytes=MAX_OUTSIDE_BYTES)


class Trained(BaseModel):
    model_config = ConfigDict(extra="forbid")

    method: str


class Training(Trained):
    format: Ending = "csv"
    label_column: str | None = Field(None, description="For a table of labels.")
    query_column: str | None = None
    separators: str | None = None


class Classes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    classes: dict[str, list[str]] = Field(
        description="By name, a class's attributes, the most striking first."
    )
    where: list[str] = Field([], max_length=MAX_FILTERS)
    ordered: bool = True


@dataclass(frozen=True, slots=True)
class Classified:
    id: str
    location: str
    name: str
    chance: float


@dataclass(frozen=True, slots=True)
class Undone:
    was_trained: bool


@router.post("/train", response_model=TrainReport, openapi_extra=AS_BODY)
async def train(call: Calling, request: Request, asked: Annotated[Training, Query()]) -> Response:
    """Train a method from the table that is the request's body, in place of any earlier training."""
    call.service.require_model()
    options = asked.model_dump(exclude={"method", "format"}, exclude_none=True)
    read, body = partial(call.index.train, asked.method, **options), await request.body()
    return answer(await call.service.lanes.slow.run(read_by, read, f"training.{asked.format}", body))


@router.post("/untrain", response_model=Undone)
async def untrain(call: Calling, asked: Trained) -> Response:
    """Put a method back as it was before any training."""
    return answer(Undone(await call.service.lanes.slow.run(call.index.untrain, asked.method)))


@router.post("/classify", response_model=list[Classified])
async def classify(call: Calling, asked: Classes) -> Response:
    """Give each picture one of some classes, which are known only by their attributes."""

    def work() -> Response:
        found = call.index.classify(**asked.model_dump())
        return answer([Classified(each.hit.id, each.hit.location, each.name, each.chance) for each in found])

    call.service.require_model()
    return await call.service.lanes.slow.run(work)
