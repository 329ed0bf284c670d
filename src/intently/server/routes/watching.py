"""What the page and a monitor ask about the server itself."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from fastapi import Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

import intently
from intently.core.errors import IntentlyError
from intently.core.reports import Progress
from intently.server.access import Role
from intently.server.routing import API, Call, Calling, router_for
from intently.server.shapes import answer

anyone = router_for(Role.STRANGER, "Server", prefix="")
visitors = router_for(Role.VISITOR, "Server")
monitors = router_for(Role.CALLER, "Server", prefix="")


@dataclass(frozen=True, slots=True)
class Health:
    status: Literal["ok"]


@dataclass(frozen=True, slots=True)
class Session:
    """`counts` are what the page counts by, until the searcher chooses. `is_logged` is about this caller."""

    may_search: bool
    is_owner: bool
    needs_words: bool
    is_logged: bool
    counts: list[str]
    version: str | None
    is_read_only: bool


@dataclass(frozen=True, slots=True)
class Activity:
    """`task` is null while the server is idle. The figures of the index count what other processes do too."""

    task: str | None
    done: int
    total: int | None
    seconds_left: int | None
    has_failed: bool
    results: int
    pending: int
    is_owner: bool


@anyone.get("/health", response_model=Health)
async def health(call: Calling) -> Response:
    """Answers 200 if the index can be read, and 503 if not."""
    await call.service.lanes.pictures.run(call.service.index.probe)
    return answer(Health("ok"))


@anyone.get(f"{API}/session", response_model=Session)
async def session(call: Calling) -> Response:
    """What the caller may do. The token's holder also gets a cookie, with which a page can show pictures."""
    is_owner, may_search, access = call.role is Role.OWNER, call.role >= Role.VISITOR, call.service.access
    counts = await call.service.lanes.searches.run(call.service.counts_for, call.role) if may_search else []
    response = answer(
        Session(
            may_search,
            is_owner,
            bool(call.service.upstream),
            may_search and await call.service.lanes.searches.run(_is_logged, call),
            counts,
            intently.__version__ if may_search else None,
            may_search and call.service.index.is_read_only,
        )
    )
    # With no path, it holds for the API under whatever sub-path a proxy gives it.
    if is_owner:
        response.set_cookie(access.cookie_name, access.cookie, path=None, httponly=True, samesite="strict")
    else:
        response.set_cookie(access.cookie_name, max_age=0, path=None)
    return response


@visitors.get("/columns", response_model=list[str])
async def columns(call: Calling) -> Response:
    """The public columns, by which matches can be counted and filtered."""
    return answer(await call.service.lanes.searches.run(call.index.columns))


@visitors.get("/activity", response_model=Activity)
async def activity(call: Calling) -> Response:
    """What is going on in the background."""
    service = call.service
    results, pending = await service.lanes.searches.run(service.index.totals)
    both = (service.indexing, service.preparing)
    # One of the two may only be waiting for the other's download.
    chosen = next((each for each in both if (step := each.progress) and step.total), None)
    chosen = chosen or next((each for each in both if each.progress), service.indexing)
    step = chosen.progress or Progress("Starting")
    return answer(
        Activity(
            step.task if chosen.is_working else None,
            step.done,
            step.total,
            chosen.seconds_left,
            any(isinstance(outcome, IntentlyError) for each in both for outcome in each.outcomes.values()),
            results,
            pending,
            call.role is Role.OWNER,
        )
    )


@monitors.get("/metrics", response_class=PlainTextResponse)
async def metrics(call: Calling) -> Response:
    """Figures in Prometheus's text format."""
    service = call.service
    results, pending = await service.lanes.pictures.run(service.index.totals)
    text = service.metrics.text(results, pending, service.indexing.is_working)
    return Response(text, media_type=CONTENT_TYPE_LATEST)


def _is_logged(call: Call) -> bool:
    with suppress(IntentlyError):  # the page must start even if the log cannot be read
        return call.is_logged and call.index.log.is_on
    return False
