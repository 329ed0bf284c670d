"""Which pages a crawl reads next, and what makes it end."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from intently.sources.web.pages.page import Page
from intently.sources.web.pages.urls import host_of, normalised, path_of
from intently.sources.web.pages.variants import is_a_picture

DEFAULT_MAX_PAGES = 10_000
MAX_LINK_CHARS = 2000
MAX_BARREN_PAGES = 50  # in a chain of links, without a picture that is new

_PASSING = re.compile(
    r"(utm_\w+|gclid|fbclid|replytocom|phpsessid|jsessionid|aspsessionid\w*|session_?id|cfid|cftoken)=.*"
    r"|(s|sid|oscsid|zenid|session)=\w{24,}",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_NO_PAGE = re.compile(
    r"\.(pdf|zip|t?gz|bz2|xz|7z|rar|tar|iso|exe|dmg|docx?|xlsx?|pptx?|epub|css|js|mp[34]|mov|webm|ogg|wav)$",
    re.IGNORECASE,
)


def site_of(url: str) -> str:
    """The scheme and `www.` make no other site."""
    return host_of(url).removeprefix("www.")


@dataclass(frozen=True, slots=True)
class Scope:
    """A folder of a site."""

    root: str  # the scheme and host, as the site itself spells them
    folder: str

    @classmethod
    def of(cls, start: str, final: str) -> "Scope":
        """A front page that redirects into a folder still stands for all that the owner named."""
        asked, reached = path_of(start), path_of(final)
        is_below = asked.endswith("/") and reached.startswith(asked)
        folder = asked if is_below else reached.rpartition("/")[0] + "/"
        return cls(f"{final.partition(':')[0]}://{host_of(final)}", folder)

    def holds(self, url: str) -> bool:
        return site_of(url) == site_of(self.root) and f"{path_of(url)}/".startswith(self.folder)

    def page_at(self, link: str) -> str | None:
        """The one URL by which a linked page is known, if it is in this folder."""
        if len(link) > MAX_LINK_CHARS or not self.holds(url := normalised(link)):
            return None
        path = _PATH_SESSION.sub("", path_of(url))
        if is_a_picture(url) or _NO_PAGE.search(path):
            return None
        query = "&".join(pair for pair in url.partition("?")[2].split("&") if not _PASSING.fullmatch(pair))
        return f"{self.root}{path}?{query}" if query else self.root + path


class Frontier:
    """Breadth first. It takes in no more than it may read, so its memory is bounded."""

    def __init__(self, most: int) -> None:
        self._most, self._waiting = most, deque[str]()
        self._barren: dict[str, int] = {}  # for each URL, how many pages without a new picture led to it
        self._reached: set[str] = set()  # by redirects too
        self._pictures: set[int] = set()
        self.is_full, self.trap = False, ""

    def __len__(self) -> int:
        return len(self._barren)

    def __contains__(self, url: str) -> bool:
        return url in self._barren

    def add(self, url: str, barren: int = 0) -> None:
        if url in self._barren or url in self._reached:
            return
        if len(self._barren) >= self._most:
            self.is_full = True
        elif barren > MAX_BARREN_PAGES:
            self.trap = self.trap or url
        else:
            self._barren[url] = barren
            self._waiting.append(url)

    def follow(self, url: str, page: Page, scope: Scope) -> None:
        self._reached.add(page.url)
        shown = {hash(mention.urls[0]) for mention in page.mentions}
        barren = self._barren[url] + 1 if shown <= self._pictures else 0
        self._pictures |= shown
        for link in filter(None, map(scope.page_at, page.links)):
            self.add(link, barren)

    def levels(self) -> Iterator[list[str]]:
        while level := list(self._waiting):
            self._waiting.clear()
            yield level
