"""What shows only across the pages of one host: the pictures, titles and folders that they all have."""

import posixpath
import re
from collections import Counter

from intently.sources.web.pages.page import Mention, Page
from intently.sources.web.pages.urls import normalised, path_of

_SEPARATOR = re.compile(r"(\s[-–—:·•»«>/]{1,2}\s|:\s|\s?[|｜]\s?|(?<=[^\x00-\x7f])_)")
_HOME = re.compile(r"(?:(?:index|default|home)\.\w+)?")


class Site:
    """It holds hashes, so that its size does not depend on the pages' text."""

    def __init__(self) -> None:
        self.folder = ""  # the path that all pages are below
        self._pages, self._met = 0, set[int]()
        self._shown, self._featured, self._titled = Counter[int](), Counter[int](), Counter[int]()
        self._teased: set[int] = set()  # of pictures, each with a page that it links to

    def add(self, page: Page) -> None:
        url = normalised(page.url)
        folder = posixpath.dirname(path_of(url) or "/")
        self.folder = posixpath.commonpath([self.folder or folder, folder]).rstrip("/") + "/"
        # Captures of one page, and copies of it under other URLs, show nothing about the site.
        content = hash((page.title, frozenset(each.urls[0] for each in page.mentions)))
        is_a_copy = hash(url) in self._met or content in self._met
        self._met |= {hash(url), content}
        if is_a_copy:
            return
        self._pages += 1
        self._titled.update({hash(part) for part in _SEPARATOR.split(page.title)[::2]})
        self._shown.update({hash(url) for mention in page.mentions for url in mention.urls})
        self._featured.update({hash(url) for each in page.mentions if each.is_featured for url in each.urls})
        self._teased.update(
            hash((url, each.leads_to)) for each in page.mentions if each.leads_to for url in each.urls
        )

    def content_of(self, mention: Mention, page_url: str) -> list[str]:
        """Those of a mention's URLs that are no furniture. A teaser is content on the page it stands for."""
        if "caption" in mention.texts:
            return mention.urls
        is_home = _HOME.fullmatch(path_of(page_url).removeprefix(self.folder)) and "?" not in page_url
        urls = [
            url
            for url in mention.urls
            if not self._is_common(self._shown[hash(url)])
            or (mention.is_linked and url == mention.urls[0])
            or (mention.is_featured and not self._is_common(self._featured[hash(url)]))
            or (hash((url, page_url)) in self._teased and not mention.leads_to and not is_home)
        ]
        return urls if urls[:1] == mention.urls[:1] else []

    def own_part_of(self, title: str) -> str:
        """A title without the site's name."""
        parts = ["", *_SEPARATOR.split(title)]
        pairs = zip(parts[::2], parts[1::2], strict=True)
        own = [each for pair in pairs if not self._is_common(self._titled[hash(pair[1])]) for each in pair]
        return "".join(own[1:]).strip()

    def _is_common(self, pages: int) -> bool:
        """On a large site, each section may have a frame of its own."""
        return pages >= max(3, self._pages / 2) or pages >= max(30, self._pages / 10)
