"""Comparing methods against the owner's labels."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from intently.core.limits import MAX_OUTSIDE_BYTES
from intently.server.access import Role
from intently.server.files import AS_BODY, Ending, read_by
from intently.server.routing import Calling, router_for
from intently.server.shapes import answer

router = router_for(Role.OWNER, "Evaluating", most_bytes=MAX_OUTSIDE_BYTES)


class Evaluating(BaseModel):
    model_config = ConfigDict(extra="forbid")

    method: list[str] = Field(["auto"], max_length=50, description="Those to compare with the baseline.")
    baseline: str = "cosine"
    task: Literal["words", "click"] | None = None
    sample: int = Field(50, ge=1, le=1000, description="The most topics to draw.")
    format: Ending = "csv"
    label_column: str | None = None
    query_column: str | None = None


@router.post("/evaluate", response_model=dict[str, Any], openapi_extra=AS_BODY)
async def evaluate(call: Calling, request: Request, asked: Annotated[Evaluating, Query()]) -> Response:
    """Compare methods on the table of labels that is the request's body, as `evaluate --json` does."""
    call.service.require_model()
    options = asked.model_dump(exclude={"method", "format"})

    def read(labels: Path) -> dict[str, Any]:
        from intently import evaluation

        found = evaluation.evaluate(labels=labels, index=call.index, methods=asked.method, **options)
        return found.as_dict() | {"title": labels.name}

    body = await request.body()
    return answer(await call.service.lanes.slow.run(read_by, read, f"labels.{asked.format}", body))
