"""Captures as visits, from which places are made just as for a crawl or a saved site."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from intently.core.items import UNDATED, Item
from intently.sources.web.crawl.asking import Asking
from intently.sources.web.pages.furniture import is_a_placeholder
from intently.sources.web.pages.page import Mention, Page
from intently.sources.web.pages.places import Found, Visit, items_of
from intently.sources.web.pages.surroundings import tidy
from intently.sources.web.pages.themes import theme_among
from intently.sources.web.pages.urls import host_of, name_of, normalised
from intently.sources.web.warc.captures import PAGE, PICTURE, Capture, moment_of
from intently.sources.web.warc.timeline import Timeline, key_of


class Visits:
    def __init__(
        self, timeline: Timeline, page_of: Callable[[Capture], Page], replay: str, live: Asking | None
    ) -> None:
        self._timeline, self._page_of, self._replay, self._live = timeline, page_of, replay, live
        self.theme: set[str] = set()  # URLs that were left out, once all items are taken
        self._mentioned: set[str] = set()  # by pages, if only as furniture or as another size
        self._taken: dict[str, set[str]] = {}  # by URL, the digests that pages have taken

    def items(self) -> Iterator[Item]:
        yield from items_of(self._pages, self._find)
        lone = list(filter(self._is_lone, self._timeline.all(PICTURE)))
        self.theme = self._theme(each for each in lone if key_of(each.url) not in self._taken)
        lone = [each for each in lone if normalised(each.url) not in self.theme]
        yield from items_of(lambda: map(self._alone, lone), self._find)

    def _theme(self, unused: Iterable[Capture]) -> set[str]:
        pages, pictures = (_by_host(self._timeline.all(kind)) for kind in (PAGE, PICTURE))
        hosts = _by_host(unused).items()
        return {
            url for host, urls in hosts for url in theme_among(urls, len(pages[host]), len(pictures[host]))
        }

    def _pages(self) -> Iterator[Visit]:
        for capture in self._timeline.all(PAGE):
            page = replace(self._page_of(capture), url=capture.url)
            withheld = (self._timeline.picture(url, capture.time) for url in page.withheld)
            self._mentioned.update(key_of(found.url) for found in withheld if found)
            for mention in page.mentions:
                held = {
                    url: found for url in mention.urls if (found := self._timeline.picture(url, capture.time))
                }
                self._mentioned.update(key_of(found.url) for found in held.values())
                if held and self._live:  # any size that the archive has is better than today's web
                    mention.urls = list(held)
            yield self._visit(page, capture)

    def _is_lone(self, picture: Capture) -> bool:
        """No page names it, or the pages that show its URL all have another version of it."""
        key = key_of(picture.url)
        if key in self._taken:
            return picture.digest not in self._taken[key]
        return key not in self._mentioned and not is_a_placeholder(normalised(picture.url))

    def _alone(self, picture: Capture) -> Visit:
        url = normalised(picture.url)
        return self._visit(
            Page(picture.url, mentions=[Mention([url], {"name": [tidy(name_of(url))]})]), picture
        )

    def _visit(self, page: Page, capture: Capture) -> Visit:
        link = (self._replay or "{url}").replace("{timestamp}", capture.time).replace("{url}", capture.url)
        day = moment.date().isoformat() if (moment := moment_of(capture.time)) else None
        return Visit(page, link, (day, day) if day else UNDATED, capture.time)

    def _find(self, url: str, visit: Visit) -> Found | None:
        if picture := self._timeline.picture(url, visit.capture):
            self._taken.setdefault(key_of(picture.url), set()).add(picture.digest)
            return Found(url, picture.digest, picture.where)
        return Found(url, *self._live.stamp_and_origin(url)) if self._live else None


def _by_host(captures: Iterable[Capture]) -> dict[str, set[str]]:
    urls = defaultdict(set)
    for url in (normalised(capture.url) for capture in captures):
        urls[host_of(url)].add(url)
    return urls
