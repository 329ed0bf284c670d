"""The live web as a source: a site, a sitemap, a picture's URL, or a list of URLs."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

from intently.core.errors import SourceError
from intently.core.items import Item
from intently.core.locations import is_url
from intently.core.options import Options
from intently.sources.source import Scan, Source
from intently.sources.web.crawl.asking import Asking

TURN = 1
_LIST_SUFFIXES, _SITEMAP_SUFFIXES = (".txt", ".urls"), (".xml", ".xml.gz")
_WITH_PASSWORD = re.compile(r"(\w+://)[^/?#]*@")
_ROBOTS_SECONDS = 3600.0


@dataclass(frozen=True, slots=True)
class Crawl:
    kind: ClassVar[str] = "crawl"

    location: str
    asking: Asking = field(default_factory=Asking)
    max_pages: int | None = None

    def settings(self) -> dict[str, Any]:
        return asdict(self.asking) | {"max_pages": self.max_pages}

    def items(self, scan: Scan) -> Iterator[Item]:
        from intently.sources.web.crawl.crawling import crawl

        return crawl(self.location, scan, self.asking, self.max_pages)


def claim(
    locations: list[str], options: Options, known: Mapping[str, Source]
) -> tuple[list[Source], list[str]]:
    """The sources that some of these locations make, and those locations."""
    taken = [each for each in locations if each in known or is_url(each) or _is_listing(each)]
    return [_crawl(each, options, known.get(each)) for each in taken], taken


def restored(location: str, settings: dict[str, Any]) -> Crawl:
    return Crawl(location, Asking.restored(settings), settings["max_pages"])


def read(rest: str) -> bytes:
    """A picture's bytes. A bare URL is fetched at the default rate, and from public addresses only."""
    from intently.sources.web.crawl.client import Client
    from intently.sources.web.crawl.documents import picture_of
    from intently.sources.web.crawl.permits import Permits
    from intently.sources.web.crawl.spool import spool

    if data := spool.take(f"crawl:{rest}"):
        return data
    permits, url = Permits.of_origin(rest)
    with Client(permits, _ROBOTS_SECONDS).get(url) as response:
        return picture_of(response)


def _crawl(location: str, options: Options, known: Source | None) -> Crawl:
    if options.max_pages is not None and options.max_pages < 1:
        raise SourceError(f"the most pages to crawl must be 1 or more, not {options.max_pages}")
    if _WITH_PASSWORD.match(location):
        bare = _WITH_PASSWORD.sub(r"\1", location, count=1)
        raise SourceError(f"cannot add {bare} with a name or password: the crawler does not sign in")
    if is_url(location) and not location.isprintable():
        raise SourceError(f"cannot add {location!a}: not a valid URL")
    old = known if isinstance(known, Crawl) else Crawl(location)
    return Crawl(location, old.asking.under(options), options.max_pages or old.max_pages)


def _is_listing(path: str) -> bool:
    name = path.lower()
    if not name.endswith(_LIST_SUFFIXES + _SITEMAP_SUFFIXES) or not os.path.isfile(path):
        return False
    from intently.sources.web.crawl.listings import LISTING_HEAD_BYTES, is_list, is_sitemap, start_of_file

    head = start_of_file(path, LISTING_HEAD_BYTES)
    return name.endswith(".urls") or (is_list if name.endswith(_LIST_SUFFIXES) else is_sitemap)(head)
