"""From where a crawl starts to all the pages and pictures that it leads to."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace

from intently.core.errors import PictureError
from intently.core.locations import is_url
from intently.core.reports import Progress
from intently.sources.source import Scan
from intently.sources.web.crawl.documents import Document
from intently.sources.web.crawl.frontier import MAX_BARREN_PAGES, Frontier, Scope, site_of
from intently.sources.web.crawl.listings import Listing
from intently.sources.web.crawl.reader import Reader
from intently.sources.web.pages.mentions import merged
from intently.sources.web.pages.page import Mention
from intently.sources.web.pages.places import Visit
from intently.sources.web.pages.surroundings import tidy
from intently.sources.web.pages.urls import name_of, normalised

MAX_SITEMAPS = 1000
_MOST_IMAGES = 1000  # of one page, as the sitemap protocol has it
_TASK = "Crawling pages"


class Walk:
    def __init__(self, location: str, reader: Reader, scan: Scan, most_pages: int) -> None:
        self._location, self._reader, self._scan, self._most = location, reader, scan, most_pages
        self._frontier, self._sitemaps = Frontier(most_pages), set[str]()
        self._scope: Scope | None = None  # links are followed only within one
        self._images = defaultdict[str, list[dict[str, str]]](list)  # by page, what sitemaps say it shows
        self._pages: list[str] = []
        self.pictures: list[str] = []  # those that were named by themselves

    def start_at(self, url: str, start: Document) -> None:
        self._frontier.add(url)
        if start.page:
            self._scope = Scope.of(url, start.url)
            self._frontier.follow(url, start.page, self._scope)  # first, should sitemaps fill the frontier
            self.take(Listing(sitemaps=self._reader.sitemaps(start.url)))

    def take(self, first: Listing, site: str = "") -> None:
        """Queue what a listing and its sitemaps name. A site's sitemap speaks only for that site."""
        strays = 0
        for listing in self._with_its_sitemaps(first):
            for url, images in listing.entries.items():
                if site and site_of(normalised(url)) != site:
                    strays += 1
                else:
                    self._queue(url, images)
        if strays:
            self._warn(f"{strays} entries of its sitemaps are not on {site}, and were left out")

    def run(self) -> None:
        done, may_go = 0, self._scope.holds if self._scope else None
        for level in self._frontier.levels():
            for url, document in self._reader.read_all(level, may_go):
                self._scan.progress(Progress(_TASK, done := done + 1, len(self._frontier)))
                if document:
                    self._meet(url, document)
        if self._frontier.is_full:
            self._warn(f"the crawl stopped at {self._most:,} pages; --max-pages raises that limit")
        if trap := self._frontier.trap:
            self._warn(f"{MAX_BARREN_PAGES} pages in a row had no new picture, so it stopped before {trap}")
        if len(self._sitemaps) > MAX_SITEMAPS:
            self._warn(f"only its first {MAX_SITEMAPS:,} sitemaps were read")

    def visits(self) -> Iterator[Visit]:
        for url in self._pages:
            if (document := self._reader.known(url)) and (page := document.page):
                if not page.is_barred and (images := self._images.get(url)):
                    page = replace(page, mentions=merged([*page.mentions, *map(_mention, images)]))
                yield Visit(page, page.url)

    def _meet(self, url: str, document: Document) -> None:
        if document.page:
            self._pages.append(url)
            if document.page.is_cut:
                self._warn(f"{url} is over the limits on a page, so only its start was read")
            if self._scope:
                self._frontier.follow(url, document.page, self._scope)
        elif self._scope:  # a site's pictures are those that its pages show
            return
        elif document.stamp:
            self.pictures.append(url)
        elif listing := document.listing:
            self.take(listing, site_of(document.url) if listing.is_sitemap else "")
            self._scan.skipped += listing.skipped(url)
        else:
            self._reader.failures.setdefault(url, PictureError("not a page, a picture or a sitemap"))

    def _with_its_sitemaps(self, listing: Listing) -> Iterator[Listing]:
        waiting = deque[str]()
        while True:
            yield listing
            for url in map(normalised, listing.sitemaps):
                if url not in self._sitemaps and len(self._sitemaps) <= MAX_SITEMAPS:
                    self._sitemaps.add(url)
                    waiting.extend([url] if len(self._sitemaps) <= MAX_SITEMAPS else [])
            if not waiting:
                return
            listing = self._listing_at(waiting.popleft())

    def _listing_at(self, url: str) -> Listing:
        self._scan.progress(Progress("Reading sitemaps"))
        document = None if self._frontier.is_full else self._reader.read(url)
        if document and not document.listing:
            self._reader.failures.setdefault(url, PictureError("not a sitemap"))
        return (document and document.listing) or Listing()

    def _queue(self, entry: str, images: list[dict[str, str]]) -> None:
        if url := self._scope.page_at(entry) if self._scope else normalised(entry):
            self._frontier.add(url)
            if images and url in self._frontier:
                self._images[url] += [each for each in images if is_url(each["loc"])]
                del self._images[url][_MOST_IMAGES:]

    def _warn(self, what: str) -> None:
        self._scan.warnings.append(f"{self._location}: {what}")


def _mention(image: dict[str, str]) -> Mention:
    url = normalised(image["loc"])
    said = {"name": name_of(url), "caption": image.get("caption"), "tooltip": image.get("title")}
    return Mention([url], {kind: [tidy(text)] for kind, text in said.items() if text}, is_featured=True)
