"""Results as files to download."""

import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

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
from intently.server.routes.searching import Intent, searching
from intently.server.routing import Calling, router_for

selections = router_for(Role.VISITOR, "Export")
matches = router_for(Role.OWNER, "Export")

_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "jsonl": "application/jsonl",
    "npz": "application/octet-stream",
    "zip": "application/zip",
}
_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {kind: {} for kind in _TYPES.values()}}}


class Picked(BaseModel):
    id: str
    key: str | None = None


class Selection(BaseModel):
    pictures: list[Picked] = Field(min_length=1, max_length=MAX_SELECTION)
    format: Literal["csv", "tsv", "jsonl", "zip"] = "csv"


class Everything(Intent):
    format: Literal["csv", "tsv", "jsonl", "npz"] = "csv"
    copies: bool = Field(True, description="Whether to keep near-copies of better matches.")


@selections.post("/export", response_class=Response, responses=_FILE)
async def export_selection(call: Calling, asked: Selection) -> Response:
    """A list or a zip of these pictures: paths and originals for the owner, and else ids and previews."""
    lane, kind = call.service.lanes.slow, asked.format
    hits, gone = await lane.run(_found, call.index, asked.pictures)
    if kind == "zip":
        return StreamingResponse(lane.stream(zip_of(hits, gone)), 200, _saved_as(kind), _TYPES[kind])
    return Response(await lane.run(table_of, f".{kind}", hits), 200, _saved_as(kind), _TYPES[kind])


@matches.get("/export", response_class=Response, responses=_FILE)
async def export_matches(call: Calling, asked: Annotated[Everything, Query()]) -> Response:
    """Every match of a search, as a manifest or as vectors."""

    def work() -> bytes:
        options = asked.options()
        with tempfile.TemporaryDirectory() as folder:
            target = Path(folder, f"matches.{options.pop('format')}")
            call.index.export(target, asked.q, **options)
            return target.read_bytes()

    return Response(
        await searching(call, asked, work, call.service.lanes.slow),
        200,
        _saved_as(asked.format),
        _TYPES[asked.format],
    )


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


def _saved_as(kind: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="pictures.{kind}"'}
