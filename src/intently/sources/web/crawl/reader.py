"""Reading a crawl's URLs once each, and keeping in its notes what they held."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from multiprocessing.pool import ThreadPool

import httpx

from intently.core.batches import batches
from intently.core.errors import IntentlyError, PictureError, SourceError, UnavailableError
from intently.core.version import VERSION
from intently.sources.source import Notes
from intently.sources.web.crawl.client import Client, WithdrawnError
from intently.sources.web.crawl.documents import Document, document_of, robots_tag
from intently.sources.web.crawl.frontier import site_of
from intently.sources.web.crawl.permits import Permits
from intently.sources.web.crawl.spool import spool
from intently.sources.web.pages.urls import normalised

_THREADS, _AHEAD = 4, 32
_RESUME_SECONDS = 7 * 24 * 3600.0
_PREFIX = "url "

MayGo = Callable[[str], bool]


class Reader:
    """A crawl that was cut short goes on in the same round, in which nothing is asked for twice."""

    def __init__(self, notes: Notes, permits: Permits) -> None:
        self._notes, self._permits, self._client = notes, permits, Client(permits)
        unfinished = notes.get("round") or 0.0
        self._round = unfinished if time.time() - unfinished < _RESUME_SECONDS else time.time()
        self._notes.put({"round": self._round})
        self._met: set[str] = set()
        self._spooled: set[str] = set()
        self._pool = ThreadPool(_THREADS)  # its threads do not hold up an interrupt
        self.failures: dict[str, IntentlyError] = {}
        self.is_offline = False  # then all comes from the notes

    def close(self) -> None:
        self._pool.terminate()

    def known(self, url: str) -> Document | None:
        noted = self._notes.get(_PREFIX + url)
        return Document.from_json(noted) if noted else None

    def read(self, url: str, may_go: MayGo | None = None, is_start: bool = False) -> Document | None:
        """A URL that fails gives what it last held, unless the site has withdrawn it."""
        known, is_met = self.known(url), url in self._met
        self._met.add(url)
        if not (is_met or self.is_offline or (known and known.is_usable and known.round == self._round)):
            try:
                new = self._ask(url, known, may_go)
                if is_start and known and _is_empty(new) and not _is_empty(known):
                    raise UnavailableError("it no longer shows or leads to anything")
                known = replace(new, round=self._round)
                self._notes.put({_PREFIX + url: known.as_json()})
            except (PictureError, SourceError) as error:
                self.failures[url] = type(error)(str(error))  # without its frames, which hold the bytes
        return None if not self.is_offline and isinstance(self.failures.get(url), WithdrawnError) else known

    def read_all(
        self, urls: Iterable[str], may_go: MayGo | None = None
    ) -> Iterator[tuple[str, Document | None]]:
        """In order, so that a site gives the same pages however fast each answers."""
        for batch in batches(urls, _AHEAD):
            yield from zip(batch, self._pool.imap(lambda url: self.read(url, may_go), batch), strict=True)

    def sitemaps(self, url: str) -> list[str]:
        """Those that the site's robots.txt names."""
        if not self.is_offline:
            with suppress(PictureError):
                self._notes.put({"sitemaps": self._client.sitemaps(url)})
        return list(self._notes.get("sitemaps") or ())

    def finish(self, origins: set[str | None]) -> None:
        """Forget what the crawl no longer came to, and the bytes that no place will ask for."""
        for origin in self._spooled:
            if origin not in origins:
                spool.take(origin)
        withdrawn = {url for url, error in self.failures.items() if isinstance(error, WithdrawnError)}
        kept = {_PREFIX + url for url in self._met - withdrawn}
        stale = (
            [] if self.is_offline else [name for name, _ in self._notes.items(_PREFIX) if name not in kept]
        )
        self._notes.drop([*stale, "round"])

    def _ask(self, url: str, known: Document | None, may_go: MayGo | None) -> Document:
        def prepare(request: httpx.Request) -> None:
            asked = normalised(str(request.url))
            if may_go and not may_go(asked):
                raise WithdrawnError(f"it redirects out of the crawl, to {asked}")
            if known and known.url == asked and known.version == VERSION:
                request.headers.update(known.conditions)

        with self._client.get(url, prepare) as response:
            if response.status_code != 304:
                document, data = document_of(normalised(str(response.url)), response, known)
            elif not known:
                raise UnavailableError("the server answered 304 Not Modified, unasked")
            elif robots_tag(response) == known.robots:
                return known
        if response.status_code == 304:  # the same bytes under other rules
            return self._ask(url, None, may_go)
        if known:
            _check_is_no_stand_in(known, document)
        if data:
            self._spooled.add(origin := self._permits.origin(url, document.url))
            spool.put(origin, data)
        return document


def _is_empty(document: Document) -> bool:
    """As a notice of maintenance is. A page that says noindex is empty on purpose."""
    if page := document.page:
        leads_on = any(site_of(link) == site_of(page.url) and link != page.url for link in page.links)
        return not (page.mentions or page.is_barred or leads_on)
    return bool(document.listing and not (document.listing.entries or document.listing.sitemaps))


def _check_is_no_stand_in(known: Document, new: Document) -> None:
    """Sites in trouble answer with a notice or a sign-in page, and call that a success."""
    if known.page and site_of(known.url) != site_of(new.url):
        raise UnavailableError(f"it now redirects to another site, {new.url}")
    for kind, was, is_now in (
        ("picture", known.stamp, new.stamp),
        ("page", known.page, new.is_usable),
        ("sitemap or list", known.listing, new.listing),
    ):
        if was and not is_now:
            raise UnavailableError(f"it is no longer a {kind}")
