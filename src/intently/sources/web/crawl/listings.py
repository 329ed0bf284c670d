"""Sitemaps, and lists with a URL on each line."""

import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import urljoin
from xml.parsers import expat

from intently.core.errors import PictureError, SourceError, TooLargeError
from intently.core.files import text_of
from intently.core.locations import is_url
from intently.core.reports import Skipped
from intently.sources.compression import GZIP_MAGIC
from intently.sources.network.transfer import Body, inflated

LISTING_HEAD_BYTES = 8 << 10
MAX_LISTING_BYTES = 64 << 20
_MOST_DEPTH = 20
_MOST_FAULTS = 1000
_ROOT = re.compile(r"<(\w+:)?(urlset|sitemapindex)[\s>/]")
_FIRST_ELEMENT = re.compile(r"<!--.*?(?:-->|$)|(<\w)", re.DOTALL)
_COMMENT = re.compile(r"(^|\s)#.*")


@dataclass(slots=True)
class Listing:
    is_sitemap: bool = False
    entries: dict[str, list[dict[str, str]]] = field(
        default_factory=dict
    )  # each with its image:image entries
    sitemaps: list[str] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # by line number, the lines that are no URL

    def skipped(self, name: str) -> list[Skipped]:
        return [
            Skipped(f"{name}, line {number}", f"not a URL: {line!r}") for number, line in self.faults.items()
        ]


def is_sitemap(head: bytes) -> bool:
    text = _start_of(head)
    first = next((found for found in _FIRST_ELEMENT.finditer(text) if found[1]), None)
    return bool(first and _ROOT.match(text, first.start()))


def is_list(head: bytes) -> bool:
    """A heading or a few slips do not change what it is."""
    lines = [is_url(line) for _, line in _lines(_start_of(head))]
    return any(lines) and 2 * sum(lines) >= len(lines)


def read_listing(data: bytes, name: str) -> Listing:
    if data.startswith(GZIP_MAGIC):
        pieces = iter(partial(io.BytesIO(data).read, LISTING_HEAD_BYTES), b"")
        data = Body(inflated(pieces)).whole(MAX_LISTING_BYTES)
    if is_sitemap(data[:LISTING_HEAD_BYTES]):
        return _SitemapParser(name).parse(data)
    listing = Listing()
    for number, line in _lines(text_of(data, name)):
        if is_url(line) and "\t" not in line:
            listing.entries[line] = []
        else:
            listing.faults[str(number)] = line[:100]
            if len(listing.faults) > max(_MOST_FAULTS, len(listing.entries)):
                raise PictureError(
                    f"not a list of URLs: over {_MOST_FAULTS:,} lines, and most so far, are none"
                )
    return listing


def read_local_listing(path: str) -> Listing:
    try:
        data = start_of_file(path, MAX_LISTING_BYTES + 1)
        if len(data) > MAX_LISTING_BYTES:
            raise TooLargeError.of_bytes(MAX_LISTING_BYTES)
        listing = read_listing(data, path)
    except PictureError as error:
        raise SourceError(f"cannot read {path}: {error}") from error
    if not (listing.entries or listing.sitemaps):  # a refresh would remove all that it once listed
        raise SourceError(f"{path} lists no URL")
    return listing


def start_of_file(path: str, size: int) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error


def _start_of(head: bytes) -> str:
    if head.startswith(GZIP_MAGIC):
        with suppress(PictureError):
            head = next(inflated([head]), b"")[:LISTING_HEAD_BYTES]
    return head.decode(json.detect_encoding(head), "replace")


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.isspace() and (said := _COMMENT.sub("", line).strip().strip('"')):
            yield number, said


class _SitemapParser:
    """Goes by local names, since sitemaps in the wild get their namespaces wrong."""

    def __init__(self, name: str) -> None:
        self._base, self._listing = name if is_url(name) else "", Listing(is_sitemap=True)
        self._open: list[tuple[list[str], dict[str, Any]]] = [([], {})]  # each element's text and children

    def parse(self, data: bytes) -> Listing:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda text: self._open[-1][0].append(text)
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self._refuse_declaration
        try:
            parser.Parse(data.removeprefix(BOM_UTF8).lstrip(), True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise PictureError(f"not a valid sitemap: {error}") from error
        return self._listing

    def _refuse_declaration(self, *_: object) -> None:
        raise ValueError("it declares entities or attributes")

    def _start(self, *_: object) -> None:
        if len(self._open) > _MOST_DEPTH:
            raise ValueError(f"it is nested over {_MOST_DEPTH} deep")
        self._open.append(([], {}))

    def _end(self, tag: str) -> None:
        name, (text, children), parent = tag.rpartition(":")[2], self._open.pop(), self._open[-1][1]
        if name in ("loc", "caption", "title") and (said := "".join(text).strip()):
            parent[name] = said
            with suppress(ValueError):  # asking for it will give the reason
                parent[name] = urljoin(self._base, said) if name == "loc" else said
        elif "loc" not in children:
            return
        elif name == "image":
            parent.setdefault("images", []).append(children)
        elif name == "url":
            self._listing.entries.setdefault(children["loc"], []).extend(children.get("images", ()))
        elif name == "sitemap":
            self._listing.sitemaps.append(children["loc"])
