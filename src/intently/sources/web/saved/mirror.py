"""A folder that holds a site: which URLs its pages have, and which file a URL stands for."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import PurePath
from urllib.parse import quote, unquote

from intently.core.locations import folder_prefix, is_within
from intently.sources.ignoring import spec_of
from intently.sources.web.pages.page import Page
from intently.sources.web.pages.urls import host_of, normalised, path_of
from intently.sources.web.saved.filenames import is_a_host

# Pages are read as if they were served from here, so that their URLs work as on the web.
_NOWHERE = "saved.invalid"


class Mirror:
    """With `by_host`, its folders are named after hosts, as wget makes them."""

    def __init__(
        self, root: str, base_url: str | None = None, ignore: Sequence[str] = (), by_host: bool = False
    ) -> None:
        self.root, self._by_host = root, by_host
        self._base = folder_prefix(normalised(base_url)) if base_url else ""
        self._ignored = spec_of(ignore)
        self._real_root = os.path.realpath(root)
        self._has = cache(self._is_a_file)

    def relative(self, path: str) -> str:
        return path.removeprefix(folder_prefix(self.root)).replace(os.sep, "/")

    def ignores(self, path: str) -> bool:
        return self._ignored.match_file(self.relative(path))

    def holds(self, path: str) -> bool:
        """Links may lead out of it."""
        return is_within(os.path.realpath(path), self._real_root)

    def url_of(self, page: str) -> str:
        host, slash, rest = self.relative(page).partition("/")
        if self._by_host and slash and is_a_host(host):
            return normalised(f"https://{host}/{_escaped(rest)}")
        return normalised(f"https://{_NOWHERE}/{_escaped(self.relative(page))}")

    def link_to(self, page: Page, path: str) -> str:
        if self._base:
            return self._published(page.url)
        return page.address if page.address and host_of(page.address) != _NOWHERE else path

    def on_the_web(self, url: str) -> str | None:
        if host_of(url) != _NOWHERE:
            return url
        return self._published(url) if self._base else None

    def file_for(self, url: str, page: Page) -> str | None:
        """It may be one that is ignored."""
        query = url.partition("?")[2]
        endings = [f"{mark}{each}" for mark in "?@" for each in _spellings(query)] if query else []
        names = (
            name + ending
            for path in self._paths(url, page)
            for ending in (*endings, "")
            for name in _spellings(path)
        )
        return next((os.path.join(self.root, *name.split("/")) for name in names if self._has(name)), None)

    def _paths(self, url: str, page: Page) -> Iterator[str]:
        host, path = host_of(url), path_of(url)[1:]
        yield f"{host}/{path}"
        own = (host_of(page.url), host_of(page.address), host_of(self._base), os.path.basename(self.root))
        if host in own:
            yield path
            # The folder may be only a part of the site, whose paths start above it.
            above = PurePath(self.root).parts
            starts = ["/".join(above[-count:]) + "/" for count in range(1, len(above))]
            for start in (path_of(self._base)[1:], *map(_escaped, starts)):
                if start and path.startswith(start):
                    yield path.removeprefix(start)

    def _published(self, url: str) -> str:
        path = url.split("/", 3)[3]
        return self._base + path.removeprefix(path_of(self._base)[1:])

    def _is_a_file(self, name: str) -> bool:
        parts = name.split("/")
        if any(not part or part.startswith(".") for part in parts):
            return False
        path = os.path.join(self.root, *parts)
        return os.path.isfile(path) and self.holds(path)


def _escaped(name: str) -> str:
    return quote(os.fsencode(name), safe="/!$&'()*+,;=:@")


def _spellings(escaped: str) -> list[str]:
    """wget undoes a URL's escapes in a file's name, except those of slashes. Others leave them."""
    plain = "%2F".join(unquote(part, errors="surrogateescape") for part in escaped.split("%2F"))
    lower = re.sub("%..", lambda escape: escape[0].lower(), escaped)
    return list(dict.fromkeys((plain, escaped, lower)))
