"""The words around a picture: its captions, the text of its link, and what is written near it."""

from bisect import bisect_left
from collections.abc import Iterator

from intently.sources.web.pages.outline import Box, Outline

_MOST_CHARS = 1000
_NEARBY_WORDS = 25  # on each side (M1)
_NEARBY_CHARS = 200  # for scripts that have no spaces
_MOST_LEVELS = 8


def tidy(text: str | None) -> str:
    return " ".join((text or "")[: 4 * _MOST_CHARS].split())[:_MOST_CHARS]


def texts_around(box: Box, outline: Outline) -> dict[str, list[str]]:
    """Of a picture, or of a link to one."""
    link = box.link if box.link and box.link.last - box.link.first <= 1 else None
    tags = [box.attributes, *([link.attributes] if link else [])]
    texts: dict[str, list[str | None]] = {
        "caption": [*_captions(box), *(tag.get("data-caption") for tag in tags)],
        "alt": [box.attributes.get("alt")],
        "tooltip": [tag.get("title") for tag in tags],
        "anchor": [link.anchor] if link else [],
        "nearby": [_nearby(box, outline)],
    }
    return {kind: [tidy(text) for text in each] for kind, each in texts.items()}


def _upwards(box: Box | None) -> Iterator[Box]:
    for _ in range(_MOST_LEVELS):
        if box is None or box.tag == "html":
            return
        yield box
        box = box.parent


def _captions(box: Box) -> Iterator[str]:
    """Its own caption, and then that of the figure which it is a part of."""
    if box.last == box.first:
        return
    has_one = False
    for around in _upwards(box):
        count, is_figure = around.last - around.first, around.part == "figure"
        following = bisect_left(around.captions, (box.last, ""))
        own = [text for after, text in around.captions[following : following + 2] if after == box.last]
        if is_figure and (count == 1 or len(around.captions) <= 2):
            own = [text for _, text in around.captions[:3]]
        elif has_one or (count > 1 and around not in (box.parent, box.link and box.link.parent)):
            own = []
        elif count == 1 and around.end - around.start > 20:  # a whole article, in which it is the only one
            return
        has_one = has_one or bool(own)
        yield from own


def _text(outline: Outline, box: Box) -> str:
    start = outline.offset(box.start)
    return outline.text[start : min(outline.offset(box.end), start + _MOST_CHARS)]


def _nearby(box: Box, outline: Outline) -> str:
    """In a list of pictures that each have some words, a neighbour's words do not count."""
    own = [around for around in _upwards(box) if around.last - around.first <= 1]
    at, start, end = outline.offset(box.start), 0, len(outline.text)
    if own and len(own) < _MOST_LEVELS and _text(outline, own[-1]).strip():
        start, end = outline.offset(own[-1].start), outline.offset(own[-1].end)
    before = outline.text[max(start, at - _NEARBY_CHARS) : at].split()
    after = outline.text[at : min(end, at + _NEARBY_CHARS)].split()
    if at - start > _NEARBY_CHARS and len(before) > 1:
        del before[0]  # it may be half a word
    if end - at > _NEARBY_CHARS and len(after) > 1:
        del after[-1]
    return " ".join(before[-_NEARBY_WORDS:] + after[:_NEARBY_WORDS])
