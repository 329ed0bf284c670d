"""What an element is to its page, by its tag, its role, and its classes and id."""

import re
from functools import lru_cache

_PARTS_BY_TAG = {"nav": "navigation", "header": "edge", "footer": "edge", "aside": "aside"}
_PARTS_BY_TAG |= {"article": "article", "main": "article", "figure": "figure", "figcaption": "caption"}
_PARTS_BY_ROLE = dict.fromkeys(("navigation", "menu", "menubar", "toolbar", "search"), "navigation")
_PARTS_BY_ROLE |= {"banner": "edge", "contentinfo": "edge", "complementary": "aside", "main": "article"}
_PARTS_BY_NAME = re.compile(
    r"(?<!\S)(?:(?P<navigation>nav|navbar|navigation|navheader|navfooter|navbox|breadcrumbs?)"
    r"|(?P<edge>(?:site[-_]?)?(?:header|footer))|(?P<aside>sidebar)"
    r"|(?P<figure>(?:informal)?figure|wp-caption|gallery-item|thumbinner|imageblock)"
    r"|(?P<caption>\S{0,40}caption(?:[-_]{0,2}text)?|gallerytext|cutline)|(?P<title>title))(?!\S)"
)


@lru_cache(maxsize=4096)
def part_of(tag: str, role: str, names: str) -> str:
    """One of the words above, or nothing."""
    named = _PARTS_BY_NAME.search(names.lower())
    return _PARTS_BY_ROLE.get(role) or _PARTS_BY_TAG.get(tag) or (named and named.lastgroup) or ""


def region_of(part: str, around: str) -> str:
    """Furniture, aside, article, or nothing. An article's own header and footer are no furniture."""
    if around == "furniture" or part == "navigation" or (part == "edge" and around != "article"):
        return "furniture"
    return part if part in ("aside", "article") and around != "aside" else around
