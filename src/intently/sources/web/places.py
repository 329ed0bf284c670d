"""From a site's pages to the places of their pictures. Crawls, saved sites and archives all end here."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from intently.core.items import Description, Item, Period
from intently.sources.web.page import Page


@dataclass(frozen=True, slots=True)
class Visit:
    """A page, as one source has it."""

    page: Page
    link: str | None  # where a hit leads
    date: Period | None = None  # of its capture
    capture: str = ""  # tells apart several captures of one URL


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
    for visit in visits():  # to be replaced
        for mention in {each.urls[0]: each for each in visit.page.mentions}.values():
            if found := next(filter(None, (find(url, visit) for url in mention.urls)), None):
                said = Description(mention.texts, link=visit.link, date=visit.date)
                page = zlib.crc32(f"{visit.page.url} {visit.capture}".encode())
                yield Item(found.location, found.stamp, said, page, found.origin)
