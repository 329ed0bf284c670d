"""Reading a server's answer within limits on size and time."""

import socket
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import httpx

from intently.core.errors import PictureError, TooLargeError, UnavailableError
from intently.sources.compression import GZIP_MAGIC, GZIP_OR_ZLIB

_PIECE_BYTES = 1 << 16


@contextmanager
def explaining_failures() -> Iterator[None]:
    try:
        yield
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError, OverflowError) as error:
        raise PictureError(f"not a valid URL: {error}") from error
    except httpx.HTTPError as error:
        raise UnavailableError(f"the download failed: {str(error) or type(error).__name__}") from error


def answered(response: httpx.Response) -> str:
    return f"the server answered {response.status_code} {response.reason_phrase}"


class Body:
    """An answer's bytes, which are read only as far as they are asked for."""

    def __init__(self, pieces: Iterator[bytes], stated_length: int = 0) -> None:
        self._pieces, self._length, self._data = pieces, stated_length, bytearray()

    @classmethod
    def of(cls, response: httpx.Response) -> "Body":
        coding = response.headers.get("Content-Encoding", "").lower()
        if coding in ("br", "zstd"):
            raise UnavailableError(f"the server compressed it with {coding}, unasked")
        # httpx would inflate each piece whole, however large it turned out.
        is_packed = "gzip" in coding or "deflate" in coding
        pieces = inflated(response.iter_raw()) if is_packed else response.iter_raw()
        return cls(pieces, int(response.headers.get("Content-Length", 0)))

    def head(self, size: int) -> bytes:
        self._fill(size)
        return bytes(self._data[:size])

    def whole(self, most_bytes: int) -> bytes:
        if self._length > most_bytes or self._fill(most_bytes + 1):
            raise TooLargeError.of_bytes(most_bytes)
        return bytes(self._data)

    def _fill(self, size: int) -> bool:
        while len(self._data) < size and (piece := next(self._pieces, None)) is not None:
            self._data += piece
        return len(self._data) >= size


def inflated(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Undo gzip or zlib a little at a time. Gzip may have several members; what else follows is ignored."""
    stream, piece = zlib.decompressobj(GZIP_OR_ZLIB), None
    try:
        for piece in pieces:
            while piece or not stream.eof:
                if stream.eof:
                    if piece[0] != GZIP_MAGIC[0]:
                        return
                    stream = zlib.decompressobj(GZIP_OR_ZLIB)
                plain = stream.decompress(piece, _PIECE_BYTES)
                piece = stream.unused_data if stream.eof else stream.unconsumed_tail
                if plain:
                    yield plain
                elif not stream.eof:
                    break
    except zlib.error as error:
        raise UnavailableError("its compression is damaged") from error
    if piece is not None and not stream.eof:
        raise UnavailableError("its compressed data ends too soon")


class Deadline:
    """Cuts the connection in use. httpx limits only silence, so a server that drips could go on for ever."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._timer, self._stack = seconds, threading.Timer(seconds, self._cut), ExitStack()
        self._socket: socket.socket | None = None
        self._has_passed, self._timer.daemon = False, True

    def __enter__(self) -> "Deadline":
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
