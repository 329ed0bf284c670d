"""Checking a cluster's address at once. Ray itself would try a wrong one for many minutes."""

import os
import socket
from importlib.util import find_spec

from intently.core.errors import ClusterError
from intently.core.extras import needs_extra

_SECONDS = 10.0
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_HTTP2_SETTINGS = b"\x04"


def check_address(address: str) -> None:
    if not find_spec("ray"):
        raise ClusterError(needs_extra("a Ray cluster", "ray"))
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 1 << 16) or "/" in host:
        raise ClusterError(
            f"{address!r} is not a Ray cluster's address; give its head's HOST:PORT, as for "
            "`ray start --address`, or auto (Ray Data does not work through ray:// or http://)"
        )
    try:
        with socket.create_connection((host.strip("[]"), int(port)), _SECONDS) as line:
            if os.environ.get("RAY_USE_TLS", "").lower() not in ("1", "true"):
                line.sendall(_HTTP2_GREETING)
                if line.recv(4, socket.MSG_WAITALL)[3:] != _HTTP2_SETTINGS:
                    raise ConnectionError("something else listens there; the head's usual port is 6379")
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ClusterError(f"no Ray cluster answers at {address}: {reason}") from error
