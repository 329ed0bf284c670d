"""From a page's bytes to its trees, in time that grows no faster than the page.

An HTML parser takes quadratic time over deep nesting, unclosed formatting and tags with very many attributes,
so it is never given much of any.
"""

import re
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
_TAG = re.compile(
    rf"(<!--.*?(?:-->|\Z)|<script\b.*?(?=</script|\Z))|(</?[a-z][^\s/>]*+{_ATTRIBUTE}{{0,200}}+){_ATTRIBUTE}*+",
    re.I | re.S | re.A,
)


def decoded(data: bytes, content_type: str) -> str:
    """Valid UTF-8 is UTF-8 whatever it declares, since pages are often saved again without a new label."""
    may_be_another = data.isascii() and (b"\x1b" in data or b"\0" in data)  # ISO-2022, or UTF-16
    if not may_be_another and data.decode(errors="ignore").encode() == data:
        content_type = "text/html; charset=utf-8"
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
        piece = _TAG.sub(lambda tag: tag[1] or tag[2], piece)
    piece = _FORMATTING.sub(lambda tag: f"<{tag[1]}span", piece)
    return LexborHTMLParser(piece.encode(errors="replace"), options=LexborDocumentOptions.WO_EVENTS)
