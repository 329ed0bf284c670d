"""The places that a path or URL stands for."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from intently.core.locations import is_url, is_within, spellings_of
from intently.sources.tables.table import is_table
from intently.store.catalogue.reader import Catalogue
from intently.store.catalogue.records import StoredPlace

_BEFORE_PATH = re.compile(
    r"^(?:archive|dataset):.*?:(?=/|s3://|[A-Za-z]:\\)"
)  # such origins end with their file


def places_under(catalogue: Catalogue, target: str | Path, with_records: bool = False) -> list[int]:
    """Those at or below it, and those of the sources and pages there.

    `with_records` adds those that a catalogue there describes, and the rows of tables that link there.
    """
    rows = catalogue.places_within(target) + places_of_pages(catalogue, target, with_records)
    rows += [row for source in sources_under(catalogue, target) for row in catalogue.places_of_source(source)]
    if with_records and is_table(str(target)):
        rows += [row for location in spellings_of(target) for row in catalogue.places_described_by(location)]
    return list(dict.fromkeys(rows))


def sources_under(catalogue: Catalogue, target: str | Path) -> list[str]:
    return list(filter(holder(str(target)), (location for _, location, _ in catalogue.sources())))


def places_of_pages(catalogue: Catalogue, target: str | Path, with_records: bool = False) -> list[int]:
    """Those of other sources that come from there, or lie on pages there."""
    holds = holder(str(target))
    return [
        row
        for kind, location, settings in catalogue.sources()
        if not holds(location) and _may_lead_to(target, with_records, kind, location, settings)
        for row, *addresses in catalogue.addresses(location)
        if any(map(holds, addresses))
    ]


def recorded_under(catalogue: Catalogue, target: str) -> Callable[[StoredPlace], bool]:
    """A test of whether `places_under` gives a place with the records, for when only a few are in doubt."""
    holds, spellings, sources = holder(target), spellings_of(target), catalogue.sources()
    held = set(sources_under(catalogue, target))
    leading = {source[1] for source in sources if _may_lead_to(target, True, *source)}

    def test(place: StoredPlace) -> bool:
        addresses = (place.location, place.origin or "", place.description.link or "")
        return (
            place.source in held
            or place.description.catalogue in spellings
            or any(is_within(place.location, each) for each in spellings)
            or (place.source in leading and any(map(holds, addresses)))
        )

    return test


def _may_lead_to(
    target: str | Path, with_records: bool, kind: str, location: str, settings: dict[str, Any]
) -> bool:
    """Whether a source's places may have a target in their origins or links. Most need not be looked at."""
    if is_url(str(target)):
        return with_records or kind not in ("folder", "manifest")
    if kind == "archive":
        files = settings["files"] or [location]
        return any(is_within(a, b) or is_within(b, a) for a in files for b in spellings_of(target))
    return kind == "site"


def holder(target: str) -> Callable[[str], bool]:
    """A test of whether an address lies at or below a target."""
    if is_url(target):
        # Anywhere in the address, since a capture's link holds its page's URL.
        rest = unquote(target.partition("://")[2].partition("#")[0]).removeprefix("www.").rstrip("/")
        host, slash, path = map(re.escape, rest.partition("/"))
        end = r"(?![\w.-])" if rest[-1:].isalnum() or not rest else ""
        pattern = re.compile(rf"(?i:https?://(?:www\.)?{host}){slash}{path}{end}")
        return lambda address: bool(pattern.search(unquote(address)))
    paths = spellings_of(target)
    return lambda address: any(is_within(_path_in(address), path) for path in paths)


def _path_in(address: str) -> str:
    if not address.startswith("file://"):
        return _BEFORE_PATH.sub("", address)
    from urllib.request import url2pathname

    return os.path.normpath(url2pathname(address.removeprefix("file://")))
