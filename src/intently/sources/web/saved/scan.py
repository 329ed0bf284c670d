"""One pass over a saved site. Its pages are kept in the notes, so only changed ones are read."""

import os
import shlex
from collections.abc import Iterator
from itertools import chain
from typing import Any

from intently.core.batches import batches
from intently.core.errors import SourceError
from intently.core.items import Description, Item
from intently.core.locations import is_within
from intently.core.reports import Progress
from intently.sources.files import file_item, walk
from intently.sources.sidecars import is_sidecar, with_sidecars
from intently.sources.source import Scan
from intently.sources.web.pages.inline import is_inline
from intently.sources.web.pages.page import READING, Page
from intently.sources.web.pages.places import Found, Visit, items_of
from intently.sources.web.pages.themes import is_a_graphic
from intently.sources.web.saved.contents import Contents, page_at
from intently.sources.web.saved.mirror import Mirror
from intently.sources.web.saved.site import Site

_LEAST_SIDE_OF_A_PHOTO = 800


class SavedScan:
    def __init__(self, site: Site, scan: Scan) -> None:
        self._site, self._scan = site, scan
        if site.is_one_page:
            mirror = Mirror(os.path.dirname(site.location), site.base_url, site.ignore)
            self._contents = Contents(mirror, [site.location], [])
            next(walk(mirror.root, scan.unseen), None)  # notes whether its disk is there
        else:
            self._contents = Contents.of(site.location, site.base_url, site.ignore, scan.unseen)
        self._mirror = self._contents.mirror
        self._used: set[str | None] = set()
        self._best: set[str | None] = set()  # of each mention's files
        self._leftovers: set[str] = set()
        self._absent: set[str] = set()  # the URLs of pictures that were not saved

    def items(self) -> Iterator[Item]:
        if self._site.live and (why := self._scan.unseen.get(self._mirror.root)):
            # Or the web would be asked for all that was saved.
            command = f"intently remove {shlex.quote(self._site.location)}"
            raise SourceError(f"{self._mirror.root} {why}; its pictures stay, unless you run: {command}")
        self._read_changed_pages()
        beside = self._sidecars()
        for item in self._pictures():
            if said := beside.get(item.location):
                item.description = item.description.over(said)
                item.description.modified = said.modified or item.description.modified
            yield item
        self._warn()

    def _sidecars(self) -> dict[str, Description]:
        met = sorted(self._contents.met or (), key=os.path.split)
        bare = (Item(file, "", Description()) for file in met if not is_sidecar(file))
        described = with_sidecars(bare, filter(is_sidecar, met), self._scan.warnings, self._scan.notes)
        return {item.location: item.description for item in described if item.description != Description()}

    def _pictures(self) -> Iterator[Item]:
        placed = set()
        for item in items_of(self._visits, self._find):
            placed.add(item.location)
            yield item
        yield from self._other_pictures(placed)

    def _other_pictures(self, placed: set[str]) -> Iterator[Item]:
        """They are listed as in any folder, so that taking it for a site loses no photo."""
        others = [file for file in self._contents.pictures if file not in placed]
        self._leftovers = self._contents.leftovers([file for file in others if file not in self._used])
        for file in others:
            item = file_item(file, self._mirror.root)
            if file in self._best and not is_a_graphic(file):  # it passed for furniture
                item.description.least_side = _LEAST_SIDE_OF_A_PHOTO
                yield item
            elif file not in self._used and file not in self._leftovers:
                yield item

    def _read_changed_pages(self) -> None:
        scan = self._scan
        stamps = {note["path"]: (name, note["stamp"]) for name, note in self._notes()}
        for done, path in enumerate(self._contents.pages):
            stamp = f"{file_item(path, path).stamp} {self._mirror.url_of(path)} {READING}"
            name = ascii(self._mirror.relative(path))
            if stamps.pop(self._mirror.relative(path), None) == (name, stamp):
                continue
            scan.progress(Progress("Reading pages", done, len(self._contents.pages)))
            try:
                page = page_at(path, self._mirror)
            except OSError as error:
                scan.unseen[path] = f"cannot be read ({error.strerror}); its pictures stay as they were"
                continue
            if page.is_cut:
                scan.warnings.append(f"{path} is over the limits for a page, so only its start was read")
            page.links = []
            scan.notes.put(
                {name: {"path": self._mirror.relative(path), "stamp": stamp, "page": page.as_json()}}
            )
        gone = (name for path, (name, _) in stamps.items() if not self._is_unseen(self._absolute(path)))
        for names in batches(gone):
            scan.notes.drop(names)

    def _visits(self) -> Iterator[Visit]:
        for _, note in self._notes():
            page, path = Page.from_json(note["page"]), self._absolute(note["path"])
            self._used.update(self._mirror.file_for(url, page) for url in page.withheld)
            for mention in page.mentions:
                files = {url: self._mirror.file_for(url, page) for url in mention.urls if not is_inline(url)}
                self._used.update(files.values())
                if saved := [url for url in mention.urls if files.get(url, True)]:
                    mention.urls = saved
                    self._best.add(files.get(saved[0]))
                elif not mention.furniture:
                    self._absent.add(mention.urls[0])
            yield Visit(page, self._mirror.link_to(page, path), location=path)

    def _find(self, url: str, visit: Visit) -> Found | None:
        if file := self._mirror.file_for(url, visit.page):
            return Found(file, file_item(file, file).stamp) if self._contents.admits(file) else None
        live = self._mirror.on_the_web(url) if self._site.live else None
        return Found(live, *self._site.asking.stamp_and_origin(live)) if live else None

    def _warn(self) -> None:
        on_the_web = sum(self._mirror.on_the_web(url) is not None for url in self._absent)
        counts = {
            "only on the web, which --live would fetch": 0 if self._site.live else on_the_web,
            f"that its pages name, but {self._mirror.root} does not hold": len(self._absent) - on_the_web,
            "on no page, and taken for parts of its theme": len(self._leftovers),
            "that links lead to outside it": self._contents.outside,
        }
        if self._mirror.root not in self._scan.unseen:
            self._scan.warnings += [
                f"{self._site.location}: left out {count} picture{'s' * (count > 1)} {which}"
                for which, count in counts.items()
                if count
            ]

    def _notes(self) -> Iterator[tuple[str, Any]]:
        """Those of pages, whose names are in quotes. The others are of sidecars."""
        return chain(*map(self._scan.notes.items, "\"'"))

    def _absolute(self, relative: str) -> str:
        return os.path.join(self._mirror.root, *relative.split("/"))

    def _is_unseen(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._scan.unseen)
