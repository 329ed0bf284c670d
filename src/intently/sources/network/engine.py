"""Asking another search engine for pictures."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote_plus, urljoin, urlsplit

import httpx

from intently.core.errors import PictureError, SourceError, UpstreamError
from intently.core.limits import SILENCE_SECONDS
from intently.core.locations import is_url
from intently.sources.network.download import HEADERS
from intently.sources.network.transfer import Body, Deadline, answered, explaining_failures
from intently.sources.tables.table import plain_name

MOST_RESULTS = 100

_QUERY = "{query}"
_MOST_BYTES, _SECONDS = 16 << 20, 30
_DEEPEST = 5
# The names under which engines give each part of a result, in order of preference.
_PICTURES = ("imgsrc", "imageurl", "image", "contenturl", "src", "url", "link")
_THUMBNAILS = ("thumbnailsrc", "thumbnailurl", "thumbnail")
_PAGES = ("foreignlandingurl", "hostpageurl", "pageurl", "url", "link")
_TITLES = ("title", "name", "caption", "alt", "description")


@dataclass(frozen=True, slots=True)
class Result:
    urls: tuple[str, ...]  # the picture, and then its thumbnail
    title: str
    page: str


class Engine:
    """An address with {query} in it that answers in JSON, or else that of a SearXNG."""

    def __init__(self, address: str) -> None:
        if not is_url(address):
            raise SourceError(
                f"{address!r} is not an engine's address; give a SearXNG's, or a URL with {_QUERY}"
            )
        searxng = (
            f"{address.rstrip('/').removesuffix('/search')}/search?format=json&categories=images&q={_QUERY}"
        )
        self._template = address if _QUERY in address else searxng
        self.host = urlsplit(address).netloc.rpartition("@")[2]

    def search(self, words: str) -> list[Result]:
        url = self._template.replace(_QUERY, quote_plus(words, errors="replace"))
        try:
            answer = json.loads(_get(url))
        except PictureError as error:
            advice = "; a SearXNG needs json among its search formats" * ("403" in str(error))
            raise UpstreamError(f"the upstream engine failed: {error}{advice}") from error
        except (ValueError, RecursionError) as error:
            raise UpstreamError("the upstream engine did not answer in JSON") from error
        lists = ([result for each in listed if (result := _result(each, url))] for listed in _lists(answer))
        return max(lists, key=len, default=[])[:MOST_RESULTS]


def _get(url: str) -> bytes:
    with (
        explaining_failures(),
        Deadline(_SECONDS) as deadline,
        httpx.Client(headers=HEADERS, timeout=SILENCE_SECONDS) as client,
        client.stream("GET", url, extensions={"trace": deadline.watch}) as response,
    ):
        if not response.is_success:
            raise PictureError(answered(response))
        return Body.of(response).whole(_MOST_BYTES)


def _lists(value: Any, depth: int = 0) -> Iterator[list[Any]]:
    if isinstance(value, list):
        yield value
    elif isinstance(value, dict) and depth < _DEEPEST:
        for each in value.values():
            yield from _lists(each, depth + 1)


def _result(given: Any, base: str) -> Result | None:
    record = given.get("_source", given) if isinstance(given, dict) else None  # as Elasticsearch wraps it
    if not isinstance(record, dict):
        return None
    cells = {plain_name(name): cell.strip() for name, cell in record.items() if isinstance(cell, str)}

    def urls(names: tuple[str, ...]) -> list[str]:
        try:
            return list(filter(is_url, (urljoin(base, cells[name]) for name in names if cells.get(name))))
        except ValueError:
            return []

    pictures = [*urls(_PICTURES)[:1], *urls(_THUMBNAILS)[:1]]
    page = next((url for url in urls(_PAGES) if url not in pictures), "")
    title = next(filter(None, map(cells.get, _TITLES)), "")
    return Result(tuple(pictures), title[:1000], page) if pictures else None
