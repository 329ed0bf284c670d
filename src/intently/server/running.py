"""Listening on a port."""

import errno
import socket
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import quote

from intently.core.errors import IntentlyError
from intently.server.access import Access

if TYPE_CHECKING:
    import uvicorn

    from intently.server.service import Service

USUAL_PORT = 8420
_PORTS_TRIED = 10


def listening(host: str, port: int | None) -> socket.socket:
    """Without a port, take the usual one or the next that is free."""
    try:
        family, *_, address = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
        *first, last = range(USUAL_PORT, USUAL_PORT + _PORTS_TRIED) if port is None else [port]
        for each in first:
            with suppress(OSError):
                return _listener(str(address[0]), each, family)
        return _listener(str(address[0]), last, family)
    except (OSError, ValueError) as error:
        cause = (
            "it is in use; choose another with --port"
            if getattr(error, "errno", 0) == errno.EADDRINUSE
            else error
        )
        raise IntentlyError(f"cannot listen on {host}, port {port or USUAL_PORT}: {cause}") from error


def _listener(address: str, port: int, family: socket.AddressFamily) -> socket.socket:
    listener = socket.create_server((address, port), family=family)
    # Connections inherit this, and asyncio does not set it here. A short answer would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, access: Access) -> str:
    if access.urls:
        return access.urls[0]._replace(query="", fragment="").geturl().rstrip("/") + "/"
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def owners_link(address: str, access: Access) -> str:
    """A fragment reaches no server, and so no log."""
    return f"{address}#token={quote(access.token, safe='')}"


def server_for(service: "Service") -> "uvicorn.Server":
    """There is no access log, since queries are private."""
    import uvicorn  # late, so that the model can load meanwhile

    from intently.server.app import create_app

    config = uvicorn.Config(
        create_app(service),
        http="h11",  # it limits the size of headers
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)
