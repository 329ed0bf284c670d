"""Routes that check who is asking, and how much they send, before anything is parsed."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from intently.core.limits import MAX_BODY_BYTES, MAX_BODY_BYTES_AT_ONCE, MAX_JSON_VALUES
from intently.core.results import Hit, Ranked
from intently.index import Index
from intently.server.access import Role
from intently.server.callers import client_of, visit_id, wants_no_log
from intently.server.lanes import too_busy
from intently.server.service import Service
from intently.server.shapes import Problem

API = "/api/v1"

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')


@dataclass(frozen=True, slots=True)
class Call:
    """One request's view of the service."""

    service: Service
    role: Role
    is_logged: bool  # as far as the server and the caller say; the index has its own setting

    @property
    def index(self) -> Index:
        return self.service.index if self.role is Role.OWNER else self.service.public_index

    def log_visit(
        self, query_id: str, client_id: str | None, query: str, shown: Sequence[Hit | Ranked], **page: Any
    ) -> None:
        """Returns at once. `page` is as for `Log.record`."""
        if self.is_logged:
            page |= {"query_id": visit_id(query_id, self.role), "client": client_of(client_id, self.role)}
            self.service.lanes.log.leave(partial(self.index.log.record, query, shown, **page))


def needs_token(what: str) -> HTTPException:
    message = f"{what} needs the token; send it in the header Authorization: Bearer TOKEN"
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


async def _call(request: Request) -> Call:
    call: Call = request.state.call
    return call


Calling = Annotated[Call, Depends(_call)]


def router_for(
    role: Role, tag: str, prefix: str = API, most_bytes: int = MAX_BODY_BYTES, takes_cookie: bool = False
) -> APIRouter:
    class Checked(APIRoute):
        least_role = role

        def get_route_handler(self) -> Callable[[Request], Any]:
            handle = super().get_route_handler()

            async def checked(request: Request) -> Response:
                service: Service = request.app.state.service
                call = request.state.call = Call(
                    service,
                    service.access.role(request.headers, takes_cookie),
                    service.logs and not wants_no_log(request.headers),
                )
                if call.role < role:
                    raise needs_token("this")
                if request.method == "GET":
                    return await handle(request)
                return await _with_body(request, service, most_bytes, handle)

            return checked

    problems: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem}, "503": {"model": Problem}}
    return APIRouter(prefix=prefix, tags=[tag], route_class=Checked, responses=problems)


async def _with_body(
    request: Request, service: Service, most_bytes: int, handle: Callable[[Request], Awaitable[Response]]
) -> Response:
    too_large = HTTPException(413, f"the request is larger than the limit of {most_bytes >> 20} MiB")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    chunks, size = [], 0
    try:
        async for chunk in request.stream():
            chunks.append(chunk)
            size += len(chunk)
            service.body_bytes += len(chunk)
            if size > most_bytes:
                raise too_large
            if service.body_bytes > MAX_BODY_BYTES_AT_ONCE:
                raise too_busy("large requests")
        body = request._body = b"".join(chunks)  # where Starlette keeps a body that has been read
        chunks.clear()
        if "json" in request.headers.get("content-type", "").lower() and _has_too_many_values(body):
            raise HTTPException(413, f"the request has more than {MAX_JSON_VALUES:,} values")
        return await handle(request)
    except ClientDisconnect as error:
        raise HTTPException(400, "the request was cut short") from error
    finally:
        service.body_bytes -= size


def _has_too_many_values(body: bytes) -> bool:
    """Parsed, a great many small values would take twenty times their size."""
    if sum(map(body.count, b"[{,")) <= MAX_JSON_VALUES:
        return False
    structure, strings = _STRING.subn(b"", body, count=MAX_JSON_VALUES)
    return strings == MAX_JSON_VALUES or sum(map(structure.count, b"[{,")) > MAX_JSON_VALUES
