"""Downloading a picture within limits on size and time."""

import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from typing import Any

import httpx

from intently.core.errors import PictureError, TooLargeError, UnavailableError
from intently.core.limits import DOWNLOAD_SECONDS, MAX_FILE_BYTES, MAX_OUTSIDE_BYTES, OUTSIDE_DOWNLOAD_SECONDS
from intently.imaging.decode import HEAD_BYTES, format_of
from intently.sources.addresses import PublicTransport

_HEADERS = {"User-Agent": "Intently", "Accept-Encoding": "identity"}
_SILENCE_SECONDS = 20
_MOST_REDIRECTS = 10


def download(url: str) -> bytes:
    """Get a URL that the owner named."""
    return _download(_owners_client(), url, MAX_FILE_BYTES, DOWNLOAD_SECONDS)


def download_public(url: str, allowed_hosts: Collection[str]) -> bytes:
    """Get a URL that someone else named. No proxy is used, since it would choose the address itself."""
    transport = PublicTransport(allowed_hosts)
    with httpx.Client(transport=transport, timeout=_SILENCE_SECONDS, headers=_HEADERS) as client:
        return _download(client, url, MAX_OUTSIDE_BYTES, OUTSIDE_DOWNLOAD_SECONDS)


@cache
def _owners_client() -> httpx.Client:
    return httpx.Client(timeout=_SILENCE_SECONDS, headers=_HEADERS)


def _download(client: httpx.Client, url: str, most_bytes: int, seconds: float) -> bytes:
    body = bytearray()
    try:
        with _Deadline(seconds) as deadline, _answer(client, url, deadline) as response:
            if int(response.headers.get("Content-Length", 0)) > most_bytes:
                raise TooLargeError.of_bytes(most_bytes)
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > most_bytes:
                    raise TooLargeError.of_bytes(most_bytes)
                if len(body) >= HEAD_BYTES > len(body) - len(chunk):
                    format_of(bytes(body[:HEAD_BYTES]))
    except (httpx.InvalidURL, ValueError, OverflowError) as error:
        raise PictureError(f"not a valid URL: {error}") from error
    except httpx.HTTPError as error:
        raise UnavailableError(f"the download failed: {error or type(error).__name__}") from error
    return bytes(body)


@contextmanager
def _answer(client: httpx.Client, url: str, deadline: "_Deadline") -> Iterator[httpx.Response]:
    """Follow redirects here, because httpx would read the body of each, however long."""
    request = client.build_request("GET", url, extensions={"trace": deadline.watch})
    for _ in range(_MOST_REDIRECTS):
        with closing(client.send(request, stream=True)) as response:
            if response.is_success:
                deadline.hold(response.extensions["network_stream"])
                yield response
                return
            if not response.next_request:
                raise UnavailableError(f"the server answered {response.status_code} {response.reason_phrase}")
            request = response.next_request
    raise UnavailableError("the server redirects without end")


class _Deadline:
    """Cuts the connection in use. httpx limits only silence, so a server that drips could go on for ever."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._timer, self._stack = seconds, threading.Timer(seconds, self._cut), ExitStack()
        self._socket: socket.socket | None = None
        self._has_passed, self._timer.daemon = False, True

    def __enter__(self) -> "_Deadline":
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._stack.close()
        if self._has_passed:
            raise UnavailableError(f"the download took over {self._seconds:g} seconds")

    def watch(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            self.hold(details["return_value"])

    def hold(self, stream: Any) -> None:
        """Keep a twin of the socket, since TLS takes the original over."""
        original = stream.get_extra_info("socket")
        twin = socket.fromfd(original.fileno(), original.family, original.type)
        self._socket = self._stack.enter_context(twin)
        if self._has_passed:
            self._cut()

    def _cut(self) -> None:
        self._has_passed = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
