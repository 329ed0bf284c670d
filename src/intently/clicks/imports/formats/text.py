"""A log's text, however it is compressed, a line or a JSON value at a time."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from typing import Any, TextIO

from intently.clicks.imports.formats.records import Broken
from intently.core.limits import MAX_LOG_LINE_CHARS
from intently.sources.compression import GZIP_MAGIC, ZSTD_MAGIC, zstd

DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError, UnicodeDecodeError)
TOO_LONG = Broken(f"it is longer than {MAX_LOG_LINE_CHARS:,} characters")
NOT_UTF8 = Broken("it is not UTF-8")

_UNDECODED = re.compile("[\ud800-\udfff]")
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_NEXT_IN_LINE = r"(?<=\}),\s*(?=\{)"
_LONGEST_TOKEN, _DEEPEST_INDENT = 16, 200
_decode = json.JSONDecoder(parse_int=len).raw_decode


def text_in(file: Any) -> TextIO:
    """Bytes that are not UTF-8 become surrogates, so that they spoil only their own line."""
    if (start := file.peek(4)).startswith((GZIP_MAGIC, ZSTD_MAGIC)):
        file = gzip.GzipFile(fileobj=file) if start.startswith(GZIP_MAGIC) else zstd.ZstdFile(file)
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "surrogateescape")


def is_valid(text: str) -> bool:
    return not _UNDECODED.search(text)


def lines_of(head: str, file: TextIO) -> Iterator[str | None]:
    """Those of `head`, which was read from the file, and the rest. One that is too long is None."""
    *whole, line = head.split("\n")
    yield from whole
    line += file.readline(MAX_LOG_LINE_CHARS + 1 - len(line))
    while line:
        if len(line) <= MAX_LOG_LINE_CHARS or line.endswith("\n"):
            yield line
        else:
            while line and not line.endswith("\n"):
                line = file.readline(MAX_LOG_LINE_CHARS)
            yield None
        line = file.readline(MAX_LOG_LINE_CHARS + 1)


def values_of(text: str, file: TextIO) -> Iterator[tuple[int, str | None]]:
    """The values of an array, or records that each take many lines, with the lines on which they start.

    A broken one reaches to the next that starts as it does. One that is too long is None.
    """
    at, line, has_more = 0, 1, True
    while True:
        if has_more and len(text) - at < MAX_LOG_LINE_CHARS:
            more = file.read(2 * MAX_LOG_LINE_CHARS)
            kept = min(at, _DEEPEST_INDENT)  # it tells how a broken value starts
            text, at, has_more = text[at - kept :] + more, kept, bool(more)
        start = between.end() if (between := _BETWEEN.match(text, at)) else at
        line += text.count("\n", at, start)
        if start == len(text) or (has_more and len(text) - start < MAX_LOG_LINE_CHARS):
            if not has_more:
                return
            at = start
            continue
        at = _end_of_value(text, start) or _next_like(text, start)
        yield line, text[start:at] if at - start <= MAX_LOG_LINE_CHARS else None
        line += text.count("\n", start, at)


def _end_of_value(text: str, start: int) -> int | None:
    """An error costs as much as the text before it, so the parser sees no more than it needs."""
    for size in (1 << 12, 1 << 16, MAX_LOG_LINE_CHARS):
        try:
            return start + _decode(text[start : start + size])[1]
        except json.JSONDecodeError as error:
            if error.pos < size - _LONGEST_TOKEN and not error.msg.startswith("Unterminated string"):
                break
        except RecursionError:
            break
    return None


def _next_like(text: str, start: int) -> int:
    indent = text[max(start - _DEEPEST_INDENT, 0) : start].rpartition("\n")[2]
    after = _NEXT_IN_LINE if indent.strip() else rf"\n{indent}(?=\{{)"
    return found.start() if (found := re.compile(after).search(text, start + 1)) else len(text)
