"""Results as files to download."""

from typing import Annotated, Literal

from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from intently.answers.files import table_of, zip_of
from intently.core.errors import NotFoundError
from intently.core.limits import MAX_SELECTION
from intently.core.reports import Skipped
from intently.core.results import Hit
from intently.index import Index
from intently.server.access import Role
from intently.server.files import AS_ANSWER, TYPES, saved_as, written_by
from intently.server.routes.searching import Intent, searching
from intently.server.routing import Calling, router_for

selections = router_for(Role.VISITOR, "Export")
matches = router_for(Role.OWNER, "Export")


class Picked(BaseModel):
    id: str
    key: str | None = None


class Selection(BaseModel):
    pictures: list[Picked] = Field(min_length=1, max_length=MAX_SELECTION)
    format: Literal["csv", "tsv", "jsonl", "zip"] = "csv"


class Everything(Intent):
    format: Literal["csv", "tsv", "jsonl", "npz"] = "csv"
    copies: bool = Field(True, description="Whether to keep near-copies of better matches.")


@selections.post("/export", response_class=Response, responses=AS_ANSWER)
async def export_selection(call: Calling, asked: Selection) -> Response:
    """A list or a zip of these pictures: paths and originals for the owner, and else ids and previews."""
    lane, kind = call.service.lanes.slow, asked.format
    hits, gone = await lane.run(_found, call.index, asked.pictures)
    headers = saved_as(f"pictures.{kind}")
    if kind == "zip":
        return StreamingResponse(lane.stream(zip_of(hits, gone)), 200, headers, TYPES[kind])
    return Response(await lane.run(table_of, f".{kind}", hits), 200, headers, TYPES[kind])


@matches.get("/export", response_class=Response, responses=AS_ANSWER)
async def export_matches(call: Calling, asked: Annotated[Everything, Query()]) -> Response:
    """Every match of a search, as a manifest or as vectors."""

    def work() -> Response:
        options = asked.options()
        name = f"pictures.{options.pop('format')}"
        return written_by(lambda target: call.index.export(target, asked.q, **options), name)

    return await searching(call, asked, work, call.service.lanes.slow)


def _found(index: Index, pictures: list[Picked]) -> tuple[list[Hit], list[Skipped]]:
    """A picture may have been removed since it was selected."""
    hits, gone = list[Hit](), list[Skipped]()
    for each in pictures:
        try:
            hits += index.look_up((each.id, each.key))
        except NotFoundError as error:
            gone.append(Skipped(each.id, str(error)))
    if not hits:
        raise NotFoundError("none of these pictures is in the index")
    return hits, gone
