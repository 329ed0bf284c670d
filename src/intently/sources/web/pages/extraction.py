"""From a page's bytes to its pictures, their texts, and its links."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser

from intently.sources.web.pages import declared
from intently.sources.web.pages.furniture import is_a_placeholder
from intently.sources.web.pages.inline import is_inline
from intently.sources.web.pages.markup import MAX_PAGE_BYTES, decoded, parsed, pieces_of
from intently.sources.web.pages.mentions import mentions_in, merged
from intently.sources.web.pages.outline import Attributes, Outline
from intently.sources.web.pages.page import Mention, Page
from intently.sources.web.pages.surroundings import tidy
from intently.sources.web.pages.urls import name_of, normalised, resolved
from intently.sources.web.pages.variants import is_a_picture, picture_url

MAX_MENTIONS = 20_000
_MOST_CHARS_OF_A_BASE = 1000  # every relative URL repeats it

_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+)|Page saved with SingleFile\s+url: (\S+)")


def read_page(url: str, data: bytes, content_type: str = "", robots: str = "") -> Page:
    """`robots` is the value of the X-Robots-Tag header. Any bytes give a page, if only an empty one."""
    text = decoded(data[:MAX_PAGE_BYTES], content_type)
    pieces, is_cut = pieces_of(text)
    page, base = Page(url, is_cut=is_cut or len(data) > MAX_PAGE_BYTES), normalised(url)
    metas: list[Attributes] = []
    for number, tree in enumerate(map(parsed, pieces)):
        metas += _all(tree, "meta")
        if number == 0:
            base = _first(base, (tag["href"] for tag in _all(tree, "base[href]"))) or base
            base = base[:_MOST_CHARS_OF_A_BASE]
            page.title, page.address = _title(tree, metas), _address(text, tree, base)
        _read_tree(page, tree, base)
    page.mentions += islice(_own_pictures(base, declared.in_metas(metas)), MAX_MENTIONS)
    page.links += filter(None, (resolved(base, each) for each in declared.refreshes(metas)))
    page.is_cut |= len(page.mentions) > MAX_MENTIONS

    rules = declared.rules_for_robots(robots, metas)
    page.links = [] if "nofollow" in rules else list(dict.fromkeys(page.links))
    page.mentions = merged(page.mentions[:MAX_MENTIONS])
    page.is_barred = bool(rules & declared.BARS)
    if page.is_barred:
        page.withheld = [url for each in page.mentions for url in each.urls if not is_inline(url)]
        page.mentions = []
    for mention in page.mentions:
        named = {"name": tidy(name_of(mention.urls[0])), "page": page.title}
        mention.texts |= {kind: [words] for kind, words in named.items() if words}
    return page


def _read_tree(page: Page, tree: LexborHTMLParser, base: str) -> None:
    if tree.root is None:
        return
    outline = Outline(tree.root)
    targets = {link: url for link in outline.links if (url := resolved(base, link.attributes["href"] or ""))}
    page.links += [
        url
        for link, url in targets.items()
        if "nofollow" not in (link.attributes.get("rel") or "").lower() and not is_a_picture(url)
    ]
    others = _all(tree, "frame[src], iframe[src], link[rel=next i][href], link[rel=prev i][href]")
    page.links += filter(None, (resolved(base, tag.get("src") or tag.get("href") or "") for tag in others))
    scripts = tree.css("script[type='application/ld+json' i]")
    own = _own_pictures(base, (each for script in scripts for each in declared.in_json_ld(script.text())))
    for found in (mentions_in(outline, base, targets), own):
        page.mentions += islice(found, MAX_MENTIONS + 1 - len(page.mentions))


def _own_pictures(base: str, found: Iterable[declared.Declared]) -> Iterator[Mention]:
    for reference, texts in found:
        if (url := picture_url(base, reference)) and not is_a_placeholder(url):
            yield Mention(
                [url], {kind: list(map(tidy, each)) for kind, each in texts.items()}, is_featured=True
            )


def _title(tree: LexborHTMLParser, metas: list[Attributes]) -> str:
    title = tree.css_first("title:not(svg title)")
    shared = next((meta.get("content") for meta in metas if meta.get("property") == "og:title"), "")
    return tidy(title.text() if title else "") or tidy(shared)


def _address(text: str, tree: LexborHTMLParser, base: str) -> str:
    saved = _SAVED_FROM.search(text, 0, 2000)
    tags = _all(tree, "link[rel=canonical i]") + _all(tree, "meta[property='og:url']")
    said = [saved and (saved[1] or saved[2]), *(tag.get("href") or tag.get("content") for tag in tags)]
    return _first(base, said) or ""


def _all(tree: LexborHTMLParser, selector: str) -> list[Attributes]:
    return [node.attributes for node in tree.css(selector)]


def _first(base: str, references: Iterable[str | None]) -> str | None:
    return next(filter(None, (resolved(base, each) for each in references if each)), None)
