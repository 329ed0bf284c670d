"""A log's text, however it is compressed, a line or a JSON value at a time."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any, TextIO

from intently.clicks.imports.formats.records import Broken
from intently.core.limits import MAX_LOG_LINE_CHARS
from intently.sources.web.warc.streams import GZIP_MAGIC

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError, UnicodeDecodeError)
TOO_LONG = Broken(f"it is longer than {MAX_LOG_LINE_CHARS:,} characters")
NOT_UTF8 = Broken("it is not UTF-8")

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_UNDECODED = re.compile("[\ud800-\udfff]")
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_NEXT_IN_LINE = r"(?<=\}),\s*(?=\{)"


def text_in(file: Any) -> TextIO:
    """Bytes that are not UTF-8 become surrogates, so that they spoil only their own line."""
    if (start := file.peek(4)).startswith((GZIP_MAGIC, _ZSTD_MAGIC)):
        file = gzip.GzipFile(fileobj=file) if start.startswith(GZIP_MAGIC) else zstd.ZstdFile(file)
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "surrogateescape")


def is_valid(text: str) -> bool:
    return not _UNDECODED.search(text)


def lines_of(head: str, file: TextIO) -> Iterator[str | None]:
    """Those of `head`, which was read from the file, and the rest. One that is too long is None."""
    *whole, line = head.split("\n")
    yield from whole
    line += file.readline(MAX_LOG_LINE_CHARS)
    while line:
        if len(line) < MAX_LOG_LINE_CHARS:
            yield line
        else:
            while line and not line.endswith("\n"):
                line = file.readline(MAX_LOG_LINE_CHARS)
            yield None
        line = file.readline(MAX_LOG_LINE_CHARS)


def values_of(text: str, file: TextIO) -> Iterator[tuple[int, str]]:
    """The values of an array, or records that each take many lines, with the lines on which they start.

    A broken one reaches to the next that starts as it does.
    """
    end_of, at, line, has_more = json.JSONDecoder(parse_int=len).raw_decode, 0, 1, True
    while True:
        if has_more and len(text) - at < MAX_LOG_LINE_CHARS:
            more = file.read(2 * MAX_LOG_LINE_CHARS)
            text, at, has_more = text[at:] + more, 0, bool(more)
        start = between.end() if (between := _BETWEEN.match(text, at)) else at
        line += text.count("\n", at, start)
        if start == len(text) or (has_more and len(text) - start < MAX_LOG_LINE_CHARS):
            if not has_more:
                return
            at = start
            continue
        try:
            at = end_of(text, start)[1]
        except (ValueError, RecursionError):
            indent = text[text.rfind("\n", 0, start) + 1 : start]
            after = _NEXT_IN_LINE if indent.strip() else rf"\n{indent}(?=\{{)"
            at = found.start() if (found := re.compile(after).search(text, start + 1)) else len(text)
        yield line, text[start:at]
        line += text.count("\n", start, at)
