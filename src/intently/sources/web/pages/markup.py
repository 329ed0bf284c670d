"""From a page's bytes to its trees, in time that grows no faster than the page.

An HTML parser takes quadratic time over deep nesting, unclosed formatting and tags with very many attributes,
so it is never given much of any.
"""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

MAX_PAGE_BYTES = 64 << 20  # pages that are saved with their pictures inside are large
MAX_TAGS = 200_000
_TAGS_IN_A_TREE = 20_000
_SMALL_PAGE_CHARS = 50_000

# Parsers open these again in every later paragraph until they are closed, which they do not do for a span.
_FORMATTING = re.compile(r"<(/?)(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/>])", re.I)
_ATTRIBUTE = r"""(?:[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+)"""
_TAG = re.compile(rf"(?=(</?[a-zA-Z][^\s/>]*+{_ATTRIBUTE}{{0,500}}+)({_ATTRIBUTE})?)", re.A)
# Parsers gather the attributes of all such tags on one element. None of them is needed.
_ROOTS = re.compile(r"<(html|body)(?=[\s/])", re.I)


def decoded(data: bytes, content_type: str) -> str:
    """Valid UTF-8 is UTF-8 whatever it declares, since pages are often saved again without a new label."""
    may_be_another = data.isascii() and (b"\x1b" in data or b"\0" in data)  # ISO-2022, or UTF-16
    if not may_be_another and data.decode(errors="ignore").encode() == data:
        content_type = "text/html; charset=utf-8"
    if data[-5:].lower() == b"<meta":  # w3lib's search for a label panics if a page is cut off there
        data += b">"
    return html_to_unicode(content_type, data)[1]


def pieces_of(text: str) -> tuple[list[str], bool]:
    """What to parse, which is in one piece unless the page is very long, and whether its end is left out."""
    if len(text) > _SMALL_PAGE_CHARS:
        starts = [tag.start() for tag in islice(re.finditer("<", text), 0, MAX_TAGS + 1, _TAGS_IN_A_TREE)]
    else:
        starts = []
    cuts = [0, *starts[1:], len(text)]
    count = min(len(cuts) - 1, MAX_TAGS // _TAGS_IN_A_TREE)
    return [text[cuts[at] : cuts[at + 1]] for at in range(count)], count < len(cuts) - 1


def parsed(piece: str) -> LexborHTMLParser:
    if len(piece) > _SMALL_PAGE_CHARS:
        piece = ">".join(_before_excess_attributes(piece))
    piece = _ROOTS.sub(r"<\1><meta", piece)
    piece = _FORMATTING.sub(lambda tag: f"<{tag[1]}span", piece)
    return LexborHTMLParser(piece.encode(errors="replace"), options=LexborDocumentOptions.WO_EVENTS)


def _before_excess_attributes(piece: str) -> Iterator[str]:
    """Split it there. Whatever may be a tag is looked at, since only the parser knows which are."""
    done, allowance = 0, 20 * len(piece)
    for tag in _TAG.finditer(piece):
        if (allowance := allowance - (max(tag.end(1), tag.end(2)) - tag.start())) < 0:
            yield piece[done : tag.start()]  # so many overlap that it is no real page
            return
        if tag[2] and tag.end(1) > done:
            yield piece[done : tag.end(1)]
            done = tag.end(1)
    yield piece[done:]
