"""What a URL turned out to hold. Its bytes decide, since servers are often wrong about types."""

import hashlib
import re
from dataclasses import asdict, dataclass, replace
from typing import Any

import httpx

from intently.core.version import VERSION
from intently.imaging.decode import HEAD_BYTES, format_of
from intently.sources.network.transfer import Body
from intently.sources.sniffing import starts_a_picture
from intently.sources.web.crawl.client import WithdrawnError
from intently.sources.web.crawl.listings import (
    LISTING_HEAD_BYTES,
    MAX_LISTING_BYTES,
    Listing,
    is_list,
    is_sitemap,
    read_listing,
)
from intently.sources.web.crawl.spool import spool
from intently.sources.web.pages.declared import BARS, rules_for_robots
from intently.sources.web.pages.extraction import read_page
from intently.sources.web.pages.page import Page

MAX_PAGE_BYTES = 16 << 20
MAX_PICTURE_BYTES = 128 << 20
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Document:
    url: str  # after redirects
    conditions: dict[str, str]  # the headers that ask whether it has changed
    robots: str  # its X-Robots-Tag
    page: Page | None = None
    listing: Listing | None = None
    stamp: str = ""  # only a picture has one
    version: str = VERSION  # another may read the same page differently
    round: float = 0.0  # the crawl that last saw it

    @property
    def is_usable(self) -> bool:
        return bool(self.page or self.listing or self.stamp)

    def as_json(self) -> dict[str, Any]:
        return asdict(replace(self, page=None)) | {"page": self.page and self.page.as_json()}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Document":
        page, listing = values["page"], values["listing"]
        return replace(
            cls(**values), page=page and Page.from_json(page), listing=listing and Listing(**listing)
        )


def document_of(url: str, response: httpx.Response, known: Document | None) -> tuple[Document, bytes]:
    """Also the bytes of a picture that is new, if they were read."""
    headers, body = response.headers, Body.of(response)
    conditions = {
        asks: headers[name]
        for name, asks in _CONDITIONS.items()
        if headers.get(name, "").isascii() and name in headers
    }
    document = Document(url, conditions, robots_tag(response))
    head, media_type = body.head(max(HEAD_BYTES, LISTING_HEAD_BYTES)), headers.get("Content-Type", "")
    if starts_a_picture(head, media_type) and not is_sitemap(head):
        stamp = " ".join([*conditions.values(), headers.get("Content-Length", "")]) if conditions else ""
        _check_indexable(response)
        if stamp and ((known and known.stamp == stamp) or not spool.has_room()):
            return replace(document, stamp=stamp), b""
        data = body.whole(MAX_PICTURE_BYTES)
        stamp = stamp or hashlib.sha256(data).hexdigest()
        return replace(document, stamp=stamp), b"" if known and known.stamp == stamp else data
    if is_sitemap(head) or (is_list(head) and b"<" not in head):
        return replace(document, listing=read_listing(body.whole(MAX_LISTING_BYTES), url)), b""
    if "html" in media_type.lower() or _HTML.match(head):
        page = read_page(url, body.whole(MAX_PAGE_BYTES), media_type, document.robots)
        return replace(document, page=page), b""
    return document, b""


def picture_of(response: httpx.Response) -> bytes:
    _check_indexable(response)
    body = Body.of(response)
    format_of(body.head(HEAD_BYTES))
    return body.whole(MAX_PICTURE_BYTES)


def robots_tag(response: httpx.Response) -> str:
    return "\n".join(response.headers.get_list("X-Robots-Tag"))


def _check_indexable(response: httpx.Response) -> None:
    if rules_for_robots(robots_tag(response), ()) & BARS:
        raise WithdrawnError("its X-Robots-Tag forbids indexing it")
