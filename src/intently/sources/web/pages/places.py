"""From a site's pages to the places of their pictures. Crawls, saved sites and archives all end here."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from intently.core.items import Description, Item, Period
from intently.sources.web.pages.furniture import LEAST_SIDE
from intently.sources.web.pages.inline import is_inline
from intently.sources.web.pages.page import Page
from intently.sources.web.pages.sites import Site
from intently.sources.web.pages.urls import host_of, normalised, path_of

_LEAST_SIDE_OF_A_FIGURE = 16


@dataclass(frozen=True, slots=True)
class Visit:
    """A page, as one source has it."""

    page: Page
    link: str | None  # where a hit leads
    date: Period | None = None  # of its capture
    capture: str = ""  # tells apart several captures of one URL
    location: str | None = None  # of the page, if that is not its URL


@dataclass(frozen=True, slots=True)
class Found:
    """Where a source has a picture's bytes."""

    location: str
    stamp: str
    origin: str | None = None


def items_of(
    visits: Callable[[], Iterable[Visit]], find: Callable[[str, Visit], Found | None]
) -> Iterator[Item]:
    """`visits` is called twice, as furniture shows only across pages. `find` never gets a data URL."""
    sites = defaultdict[str, Site](Site)
    for visit in visits():
        sites[host_of(normalised(visit.page.url))].add(visit.page)
    met: set[int] = set()
    for visit in visits():
        url = normalised(visit.page.url)
        occurrence = int.from_bytes(_digest(f"{url} {visit.capture}")[:8]) >> 1
        if occurrence not in met:
            met.add(occurrence)
            yield from _places(visit, url, occurrence, sites[host_of(url)], find)


def _places(
    visit: Visit, page_url: str, occurrence: int, site: Site, find: Callable[[str, Visit], Found | None]
) -> Iterator[Item]:
    title = site.own_part_of(visit.page.title)
    places: dict[str, Item] = {}
    for mention in visit.page.mentions:
        for url in [] if mention.furniture else site.content_of(mention, page_url):
            if not (found := _inline(url, visit) if is_inline(url) else find(url, visit)):
                continue
            texts = mention.texts | {"page": [title], "url": [_folders(mention.urls[0], site)]}
            said = Description(
                {kind: each for kind, each in texts.items() if any(each)},
                link=visit.link,
                date=visit.date,
                least_side=_LEAST_SIDE_OF_A_FIGURE if "caption" in texts else LEAST_SIDE,
            )
            places.setdefault(
                found.location, Item(found.location, found.stamp, said, occurrence, found.origin)
            )
            break
    yield from places.values()


def _inline(url: str, visit: Visit) -> Found:
    stamp = _digest(url).hex()[:16]
    return Found(f"{visit.location or visit.page.url}#picture-{stamp}", stamp, url)


def _folders(url: str, site: Site) -> str:
    """Without the host and the site's own folder, which say where a site is kept and not what it shows."""
    folders = posixpath.dirname(path_of(url).removeprefix(site.folder))
    return unquote(folders).strip("/").replace("/", " / ")[:300]


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="backslashreplace")).digest()
