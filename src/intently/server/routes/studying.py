"""What the owner does with the click log."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, ConfigDict, Field

from intently.core.limits import MAX_RETENTION_DAYS
from intently.server.access import Role
from intently.server.routes.clicking import Forgotten
from intently.server.routing import Calling, router_for
from intently.server.service import Service
from intently.server.shapes import Insights, answer

router = router_for(Role.OWNER, "Click log")


class Period(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: list[str] = Field([], max_length=100, description="Queries to give as `top`, with their goals.")
    days: int | None = Field(None, ge=1, le=MAX_RETENTION_DAYS, description="Only the latest days.")
    limit: int = Field(20, ge=1, le=1000)


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    is_on: bool | None = None
    retention_days: int | None = Field(default=None, ge=1, le=MAX_RETENTION_DAYS)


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

    return await call.service.lanes.slow.run(work)


@router.get("/log", response_model=LogSettings)
async def log_settings(call: Calling) -> Response:
    """Whether visits are logged, and for how long they are kept."""
    return answer(await call.service.lanes.searches.run(_settings, call.service))


@router.post("/log", response_model=LogSettings)
async def configure_log(call: Calling, asked: Changes) -> Response:
    """Turn the log on or off, or set its retention. Visits that are older are deleted at once."""
    log = call.index.log
    await call.service.lanes.log.run(log.configure, on=asked.is_on, retention_days=asked.retention_days)
    return await log_settings(call)


@router.post("/log/forget-all", response_model=Forgotten)
async def forget_all(call: Calling) -> Response:
    """Delete every visit, and all that was learned from them."""
    return answer(Forgotten(await call.service.lanes.log.run(call.index.log.forget_all)))


def _settings(service: Service) -> LogSettings:
    return LogSettings(service.index.log.is_on, service.index.log.retention_days, service.logs)
