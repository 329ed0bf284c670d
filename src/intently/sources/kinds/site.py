"""A site on disk: one saved page, or a folder of pages with their pictures."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

from intently.core.errors import SourceError
from intently.core.items import Item
from intently.core.locations import is_url, is_within
from intently.core.options import Options
from intently.sources.source import Scan, Source
from intently.sources.tables.table import is_table
from intently.sources.web.crawl.asking import Asking
from intently.sources.web.saved.filenames import has_pages_at_its_top, is_named_like_a_page
from intently.sources.web.saved.site import Site

TURN = 4
_SETTINGS = ("is_one_page", "base_url", "live", "ignore")


@dataclass(frozen=True, slots=True)
class SavedSite(Site):
    kind: ClassVar[str] = "site"

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SETTINGS} | asdict(self.asking)

    def items(self, scan: Scan) -> Iterator[Item]:
        from intently.sources.web.saved.scan import SavedScan

        return SavedScan(self, scan).items()

    def under(self, options: Options) -> "SavedSite":
        if options.base_url and not is_url(options.base_url):
            raise SourceError(f"the base URL must start with http:// or https://, unlike {options.base_url}")
        return replace(
            self,
            base_url=self.base_url if options.base_url is None else options.base_url or None,
            live=self.live if options.live is None else options.live,
            ignore=self.ignore if options.ignore is None else tuple(options.ignore),
            asking=self.asking.under(options),
        )


def claim(
    locations: list[str], options: Options, known: Mapping[str, Source]
) -> tuple[list[Source], list[str]]:
    """The sources that some of these locations make, and those locations."""
    folders = [location for location, source in known.items() if source.kind == "folder"]
    has_a_catalogue = any(map(is_table, locations))
    sites = []
    for location in locations:
        if isinstance(earlier := known.get(location), SavedSite):
            sites.append(earlier)
        elif os.path.isfile(location) and is_named_like_a_page(location):
            sites.append(SavedSite(location, is_one_page=True))
        elif os.path.isdir(location) and not has_a_catalogue and _is_a_site(location, options, folders):
            sites.append(SavedSite(location, is_one_page=False))
    return [site.under(options) for site in sites], [site.location for site in sites]


def restored(location: str, settings: dict[str, Any]) -> Source:
    return SavedSite(
        location, **{name: settings[name] for name in _SETTINGS}, asking=Asking.restored(settings)
    )


def _is_a_site(folder: str, options: Options, known_folders: list[str]) -> bool:
    is_known = any(is_within(folder, known) or is_within(known, folder) for known in known_folders)
    if is_known or not (options.base_url or has_pages_at_its_top(folder)):
        return False
    from intently.sources.web.saved.contents import Contents  # the parser is slow to load

    contents = Contents.of(folder, options.base_url, options.ignore or (), {})
    return bool(contents.pages) if options.base_url else contents.are_mostly_on_pages()
