"""Sorting a folder's files into pages and pictures, and telling a saved site from a folder of photos."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from intently.core.locations import named_like_a_picture
from intently.sources.files import walk
from intently.sources.sniffing import is_a_picture_file
from intently.sources.web.pages.extraction import read_page
from intently.sources.web.pages.markup import MAX_PAGE_BYTES
from intently.sources.web.pages.page import Page
from intently.sources.web.pages.themes import theme_among
from intently.sources.web.saved.filenames import has_pages, is_named_like_a_page
from intently.sources.web.saved.mirror import Mirror

_MAYBE_A_PAGE = re.compile(r"[^.]*|.*\.(?:php|aspx?|jsp|cfm|cgi)|.*\?.*", re.I)


@dataclass(frozen=True, slots=True)
class Contents:
    mirror: Mirror
    pages: list[str]
    pictures: list[str]  # not those that a browser saved as parts of a page
    met: frozenset[str] | None = None  # all its files, if they were listed
    outside: int = 0  # pictures that are links to somewhere else

    @classmethod
    def of(cls, root: str, base_url: str | None, ignore: Sequence[str], unseen: dict[str, str]) -> "Contents":
        mirror = Mirror(root, base_url, ignore, by_host=not has_pages(root))
        met = [file for file in walk(root, unseen) if not mirror.ignores(file)]
        parts = {f"{os.path.splitext(file)[0]}_files" for file in met if is_named_like_a_page(file)}
        inside = list(filter(mirror.holds, met))
        files = [file for file in inside if os.path.dirname(file) not in parts]
        pages = dict.fromkeys(filter(_is_a_page, files))
        pictures = [file for file in files if file not in pages and _may_be_a_photo(file)]
        return cls(
            mirror,
            list(pages),
            pictures,
            frozenset(inside),
            sum(map(named_like_a_picture, set(met) - set(inside))),
        )

    def admits(self, file: str) -> bool:
        """A page brings in nothing that the owner's patterns or a walk would pass over."""
        is_met = self.met is None or file in self.met or os.path.realpath(file) in self.met
        return is_met and not self.mirror.ignores(file)

    def are_mostly_on_pages(self) -> bool:
        """It reads only as many pages as it takes to know."""
        unused, allowed = set(self.pictures), (len(self.pictures) - self.outside) / 2
        for path in self.pages:
            try:
                page = page_at(path, self.mirror)
            except OSError:
                continue
            unused -= {self.mirror.file_for(url, page) for mention in page.mentions for url in mention.urls}
            if page.mentions and (len(unused) < allowed or not (unused or self.outside)):
                return True
        return False

    def leftovers(self, unused: list[str]) -> set[str]:
        return theme_among(unused, len(self.pages), len(self.pictures))


def page_at(path: str, mirror: Mirror) -> Page:
    if os.path.exists(path) and not os.path.isfile(path):  # reading a pipe might never end
        raise OSError(0, "not a regular file")
    with open(path, "rb") as file:
        return read_page(mirror.url_of(path), file.read(min(os.path.getsize(path), MAX_PAGE_BYTES + 1)))


def _may_be_a_photo(path: str) -> bool:
    """A file with a query in its name counts only where a page shows it."""
    return named_like_a_picture(path) or ("?" not in os.path.basename(path) and is_a_picture_file(path))


def _is_a_page(path: str) -> bool:
    """wget names a page as its URL does, which may say nothing of what it is."""
    if is_named_like_a_page(path):
        return True
    if not _MAYBE_A_PAGE.fullmatch(os.path.basename(path)) or not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return bool(re.search(rb"<!doctype html|<html", file.read(1024), re.I))
    except OSError:
        return True  # so that what is known of it stays
