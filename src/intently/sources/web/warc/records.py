"""Records, one at a time, and their payloads."""

import base64
import hashlib
import io
import logging
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import brotli
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader

from intently.core.errors import TooLargeError
from intently.sources.compression import GZIP_MAGIC, GZIP_OR_ZLIB, zstd
from intently.sources.web.warc.containers import Address, Part, address_in, first_address, view_of
from intently.sources.web.warc.streams import DEFLATE

_MAX_HEADER_BYTES = 1 << 20
_BLOCK = 1 << 16
_HEAD_BYTES = 3 * _BLOCK  # Zstandard gives nothing of a block, of up to 128 KiB, until it is whole

logging.getLogger("warcio").addHandler(logging.NullHandler())  # or it prints each URL that it mends


class DamageError(Exception):
    """The bytes at hand are not a record."""


class _Lines(io.BufferedReader):
    """warcio would read a header of any length."""

    allowance = _MAX_HEADER_BYTES

    def readline(self, size: int | None = -1) -> bytes:
        line = super().readline(self.allowance if size is None or size < 0 else min(size, self.allowance))
        self.allowance -= len(line)
        if not self.allowance:
            raise DamageError("a record's headers do not end")
        return line


class Record:
    """It must be used before the next is taken. If it is cut short, reading raises `EOFError`."""

    def __init__(self, lines: _Lines, first_line: bytes) -> None:
        try:
            parsed = ArcWarcRecordLoader(verify_http=False).parse_record_stream(lines, first_line)
        except (ArchiveLoadFailed, AttributeError, ValueError) as error:
            raise DamageError("what should be a record is none") if lines.peek(1) else EOFError from error
        if parsed.length is None:
            raise DamageError("a record has no length") if lines.peek(1) else EOFError
        self._parsed, self._rest, self._raw = parsed, parsed.raw_stream, b""
        self.type: str = parsed.rec_type or ""
        self.url = self.warc("Target-URI")
        self.status: str = parsed.http_headers.get_statuscode() if parsed.http_headers else "200"
        self.content_type: str = (
            self.http("Content-Type") if parsed.http_headers else parsed.content_type or ""
        )

    def warc(self, name: str) -> str:
        return str(self._parsed.rec_headers.get_header(f"WARC-{name}", ""))

    def http(self, name: str) -> str:
        headers = self._parsed.http_headers.headers if self._parsed.http_headers else ()
        return ", ".join(dict.fromkeys(value for each, value in headers if each.lower() == name.lower()))

    def head(self, size: int) -> bytes:
        self._raw = self._read(_HEAD_BYTES)
        return self._expanded(size)[:size]

    def payload(self, limit: int) -> bytes:
        if len(self._raw) + self._rest.limit <= limit:
            self._raw += self._read(self._rest.limit)
            if len(data := self._expanded(limit + 1)) <= limit:
                return data
        raise TooLargeError.of_bytes(limit)

    def digest(self) -> str:
        """Of the payload, as revisit records name it."""
        if stated := self.warc("Payload-Digest"):
            return stated
        digest = hashlib.sha1(self._raw, usedforsecurity=False)
        while block := self._read(_BLOCK):
            digest.update(block)
        return f"sha1:{base64.b32encode(digest.digest()).decode()}"

    def finish(self) -> None:
        while self._read(_BLOCK):
            pass

    def _read(self, size: int) -> bytes:
        wanted = min(size, self._rest.limit)
        if len(data := self._rest.read(wanted)) < wanted:
            raise EOFError
        return bytes(data)

    def _expanded(self, most: int) -> bytes:
        data = self._raw
        if "chunked" in self.http("Transfer-Encoding").lower():
            data = ChunkedDataReader(io.BytesIO(data)).read()
        return _decompressed(data, self.http("Content-Encoding").lower(), most)


def _decompressed(data: bytes, encoding: str, most: int) -> bytes:
    """About `most` bytes at most. Some archivers store a payload expanded, and keep its header."""
    try:
        if encoding == "zstd":
            return _from_zstd(data, most) or data
        if encoding == "br":
            return bytes(brotli.Decompressor().process(data, output_buffer_limit=most)) or data
        if encoding in ("gzip", "x-gzip", "deflate"):
            is_wrapped = encoding != "deflate" or data.startswith((GZIP_MAGIC, b"\x78"))
            return zlib.decompressobj(GZIP_OR_ZLIB if is_wrapped else DEFLATE).decompress(data, most) or data
    except (zlib.error, brotli.error, zstd.ZstdError):
        pass
    return data


def _from_zstd(data: bytes, most: int) -> bytes:
    """What there is of it. It may be in several frames."""
    expanded, file = bytearray(), zstd.ZstdFile(io.BytesIO(data))
    with suppress(EOFError):
        while len(expanded) < most and (piece := file.read1(_BLOCK)):
            expanded += piece
    return bytes(expanded)


def record_at(file: io.BufferedReader, part: Part, address: Address) -> Record:
    lines = _Lines(view_of(file, part, address))
    return Record(lines, lines.readline())


def records_of(file: io.BufferedReader, part: Part) -> Iterator[tuple[Address, Record]]:
    first = first_address(file, part)
    view: Any = view_of(file, part, first)
    lines, may_spill = _Lines(view, _BLOCK), False
    while waiting := lines.peek(1):
        address = address_in(view, view.position - len(waiting), first)
        line = lines.readline()
        if line.strip(b"\0 \r\n") and (line.startswith(b"WARC/") or not may_spill):
            yield address, (record := Record(lines, line))
            record.finish()
            # Some writers state a length that is a few bytes short.
            lines.allowance, may_spill = _MAX_HEADER_BYTES, line.startswith(b"WARC/")
        else:
            may_spill = False
