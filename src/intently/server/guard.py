"""What every request passes through, before and after its route."""

import time
from urllib.parse import quote

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from intently.server.access import Access
from intently.server.metrics import Metrics
from intently.server.shapes import Problem, answer

_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'self'"
)
_API = "/api/v1/"  # so that the sub-path may be /api


class Guard:
    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self._app, self._access, self._metrics = app, access, metrics
        self._headers = {
            "Cache-Control": "no-store",
            "Content-Security-Policy": _POLICY,
            "Cross-Origin-Resource-Policy": "cross-origin" if access.is_public else "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 500

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            return await self._choose(scope)(scope, receive, send_guarded)
        finally:
            self._metrics.count(getattr(scope.get("route"), "path", ""), status, time.perf_counter() - start)

    def _choose(self, scope: Scope) -> ASGIApp:
        """A proxy may pass its sub-path on, or take it off. All our addresses are relative."""
        if objection := self._access.objection(Headers(scope=scope)):
            return answer(Problem(objection), 403)
        for prefix in self._access.prefixes:
            if scope["path"] == prefix:
                return RedirectResponse(
                    f"{quote(prefix)}/?{scope['query_string'].decode('latin-1')}".rstrip("?")
                )
            if scope["path"].startswith(f"{prefix}/") and not scope["path"].startswith(_API):
                scope["path"] = scope["path"].removeprefix(prefix)
                break
        return self._app
