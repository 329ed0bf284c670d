"""From a page's bytes to its pictures, their texts, and its links."""

from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin

from intently.sources.web.page import Mention, Page


def read_page(url: str, data: bytes, content_type: str = "", robots: str = "") -> Page:
    """`robots` is the value of the X-Robots-Tag header. Any bytes give a page, if only an empty one."""
    page = Page(url)

    class Rough(HTMLParser):  # to be replaced
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            said = dict(attrs)
            if tag == "a" and (href := said.get("href")):
                page.links.append(urldefrag(urljoin(url, href)).url)
            if tag == "img" and (src := said.get("src")):
                page.mentions.append(Mention([urljoin(url, src)], {"alt": [said.get("alt") or ""]}))

    Rough().feed(data.decode(errors="replace"))
    return page
