"""What the owner does with the click log."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from intently.core.limits import MAX_OUTSIDE_BYTES, MAX_RETENTION_DAYS
from intently.core.reports import LearnReport
from intently.core.visits import columns_in
from intently.server.access import Role
from intently.server.files import AS_BODY, Ending, read_by, saved_as
from intently.server.routes.clicking import Forgotten
from intently.server.routing import Calling, router_for
from intently.server.service import Service
from intently.server.shapes import Insights, answer

router = router_for(Role.OWNER, "Click log")
imports = router_for(Role.OWNER, "Click log", most_bytes=MAX_OUTSIDE_BYTES)

_LINES = "application/jsonl"
_CHUNK_BYTES = 1 << 18


class Period(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: list[str] = Field([], max_length=20, description="Queries to give as `top`, with their goals.")
    days: int | None = Field(None, ge=1, le=MAX_RETENTION_DAYS, description="Only the latest days.")
    limit: int = Field(20, ge=1, le=1000)


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    is_on: bool | None = None
    retention_days: int | None = Field(default=None, ge=1, le=MAX_RETENTION_DAYS)


class Upload(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Ending = "jsonl"
    column: list[str] = Field([], max_length=20, description="A table's roles, such as query=term.")


@dataclass(frozen=True, slots=True)
class LogSettings:
    """`is_on` is the index's setting. A server with --no-log or --upstream logs nothing even so."""

    is_on: bool
    retention_days: int
    server_logs: bool


@router.get("/insights", response_model=Insights)
async def insights(call: Calling, asked: Annotated[Period, Query()]) -> Response:
    """What people search for, what they miss, what they mean, and where they look."""

    def work() -> Response:
        return answer(Insights.of(call.index.insights(*asked.q, days=asked.days, limit=asked.limit)))

    return await call.service.lanes.after_log(work)


@router.get("/log", response_model=LogSettings)
async def log_settings(call: Calling) -> Response:
    """Whether visits are logged, and for how long they are kept."""
    return answer(await call.service.lanes.searches.run(_settings, call.service))


@router.post("/log", response_model=LogSettings)
async def configure_log(call: Calling, asked: Changes) -> Response:
    """Turn the log on or off, or set its retention. Visits that are older are deleted at once."""
    log = call.index.log
    await call.service.lanes.after_log(
        partial(log.configure, on=asked.is_on, retention_days=asked.retention_days)
    )
    return await log_settings(call)


@router.post("/log/forget-all", response_model=Forgotten)
async def forget_all(call: Calling) -> Response:
    """Delete every visit, and all that was learned from them."""
    return answer(Forgotten(await call.service.lanes.after_log(call.index.log.forget_all)))


@router.get("/log/export", response_class=Response, responses={200: {"content": {_LINES: {}}}})
async def export_log(call: Calling) -> Response:
    """Every visit and event as UBI, in JSON lines."""

    def chunks() -> Iterator[bytes]:
        with tempfile.TemporaryDirectory() as folder:
            call.index.log.export(path := Path(folder, "clicks.jsonl"))
            yield b""  # so that a failure is told before the answer begins
            with path.open("rb") as file:
                yield from iter(partial(file.read, _CHUNK_BYTES), b"")

    lanes, parts = call.service.lanes, chunks()
    await lanes.after_log(partial(next, parts))
    return StreamingResponse(lanes.slow.stream(parts), 200, saved_as("clicks.jsonl"), _LINES)


@imports.post("/log/import", response_model=LearnReport, openapi_extra=AS_BODY)
async def import_log(call: Calling, request: Request, asked: Annotated[Upload, Query()]) -> Response:
    """Learn from the log that is the request's body: UBI, Metarank's events, or a table."""
    learn, body = partial(call.index.learn, columns=columns_in(asked.column)), await request.body()
    return answer(await call.service.lanes.after_log(partial(read_by, learn, f"log.{asked.format}", body)))


def _settings(service: Service) -> LogSettings:
    return LogSettings(service.index.log.is_on, service.index.log.retention_days, service.logs)
