"""One pass over a site or a list: its pages first, then their pictures, and then the places."""

import posixpath
from collections.abc import Iterator
from contextlib import closing
from urllib.parse import unquote

from intently.core.errors import PictureError, SourceError
from intently.core.items import Description, Item
from intently.core.locations import is_url
from intently.core.reports import Progress, Skipped
from intently.sources.source import Scan
from intently.sources.web.crawl.asking import Asking
from intently.sources.web.crawl.client import GoneError, WithdrawnError
from intently.sources.web.crawl.frontier import DEFAULT_MAX_PAGES
from intently.sources.web.crawl.listings import Listing, read_local_listing
from intently.sources.web.crawl.permits import Permits, hosts_of
from intently.sources.web.crawl.reader import Reader
from intently.sources.web.crawl.walk import Walk
from intently.sources.web.pages.places import Found, Visit, items_of
from intently.sources.web.pages.urls import host_of, name_of, normalised, path_of


def crawl(location: str, scan: Scan, asking: Asking, max_pages: int | None) -> Iterator[Item]:
    listing = Listing() if is_url(location) else read_local_listing(location)
    named = hosts_of(map(normalised, [location, *listing.entries, *listing.sitemaps]))
    permits = Permits(asking.rate, asking.allowed_hosts, named)
    with closing(Reader(scan.notes, permits)) as reader:
        walk = Walk(location, reader, scan, max_pages or DEFAULT_MAX_PAGES + len(listing.entries))
        if is_url(location):
            _start(location, reader, walk, scan)
        walk.take(listing)
        walk.run()
        _check_pictures(walk, reader, scan)
        origins: set[str | None] = set()
        for item in _items(walk, reader, permits):
            origins.add(item.origin)
            yield item
        scan.skipped += listing.skipped(location)
        scan.skipped += [Skipped(url, str(error)) for url, error in reader.failures.items()]
        reader.finish(origins)


def _start(location: str, reader: Reader, walk: Walk, scan: Scan) -> None:
    """A site that is down, or whose front page is gone or empty, is taken from the notes as it last was."""
    url = normalised(location)
    known, start = reader.known(url), reader.read(url, is_start=True)
    if error := reader.failures.get(url):
        if not known:
            raise SourceError(f"cannot read {location}: {error}")
        if isinstance(error, WithdrawnError) and not isinstance(error, GoneError):
            scan.warnings.append(f"{location}: {error}, so its pictures were removed")
            return
        start, reader.is_offline = known, True
        scan.warnings.append(
            f"cannot read {location}: {error}; its pictures stay, unless you run: intently remove {location}"
        )
    if not start or not start.is_usable:
        raise SourceError(f"{location} is not a page, a picture, a sitemap or a list of URLs")
    walk.start_at(url, start)


def _check_pictures(walk: Walk, reader: Reader, scan: Scan) -> None:
    """A dry run tells which pictures are wanted, so that several can be asked for at once."""
    places = items_of(walk.visits, lambda url, visit: Found(url, ""))
    wanted = dict.fromkeys(item.location for item in places if not item.origin)
    for done, _ in enumerate(reader.read_all(wanted), 1):
        scan.progress(Progress("Crawling pictures", done, len(wanted)))


def _items(walk: Walk, reader: Reader, permits: Permits) -> Iterator[Item]:
    def find(url: str, visit: Visit | None = None) -> Found | None:
        document = reader.read(url)
        if document and document.stamp:
            return Found(url, document.stamp, permits.origin(url, document.url))
        if document:
            reader.failures.setdefault(url, PictureError("not a picture in a supported format"))
        return None

    yield from items_of(walk.visits, find)
    for found in filter(None, map(find, walk.pictures)):
        url = found.location
        folders = f"{host_of(url)} {unquote(posixpath.dirname(path_of(url)))}"
        yield Item(url, found.stamp, Description({"name": [name_of(url)], "url": [folders]}), 0, found.origin)
