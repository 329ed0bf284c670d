"""One pass over a page's tree, which finds its running text and where its pictures and links stand in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from selectolax.lexbor import LexborNode

from intently.sources.web.pages.parts import part_of, region_of

Attributes = Mapping[str, str | None]

_UNREAD = {"script", "style", "svg", "template", "select", "textarea", "title", "noframes", "iframe"}
_INLINE = {"a", "span", "abbr", "acronym", "sub", "sup", "mark", "wbr", "q", "cite", "kbd", "var", "ruby"}
_PICTURES = {"img", "amp-img", "video"}
_MOST_CAPTIONS = 3
_MOST_RUNS, _MOST_CHARS = 100, 1000  # of a caption, or of a link's text


@dataclass(slots=True, eq=False)
class Box:
    """An element. It spans the outline's runs from `start` to `end`, and its pictures `first` to `last`."""

    tag: str
    attributes: Attributes
    parent: "Box | None"
    start: int
    first: int
    part: str = ""  # what it is, by its tag, role or names
    region: str = ""  # where it is: furniture, aside, article, or none of them
    link: "Box | None" = None
    anchor: str = ""  # a link's text
    end: int = 0
    last: int = 0
    captions: list[tuple[int, str]] = field(default_factory=list)  # each after so many pictures
    sources: list[Attributes] = field(default_factory=list)  # other tags that give the same picture


class Outline:
    def __init__(self, root: LexborNode) -> None:
        self.pictures: list[Box] = []
        self.links: list[Box] = []
        self._runs: list[str] = []
        self._walk(root)
        self.text = "".join(self._runs)
        self._offsets = [0, *accumulate(map(len, self._runs))]

    def offset(self, run: int) -> int:
        return self._offsets[min(run, len(self._runs))]

    def _walk(self, root: LexborNode) -> None:
        box, runs = Box("", {}, None, 0, 0), self._runs
        node: LexborNode | None = root
        above: list[LexborNode] = []
        while True:
            if node is None:
                self._close(box)
                if box.parent is None:
                    return
                box, node = box.parent, above.pop().next
            elif (tag := node.tag or "-") == "-text":
                if box.region != "furniture" and (text := node.text_content):
                    if not text.isspace():
                        runs.append(_spaced(text))
                    elif runs and runs[-1] != " ":
                        runs.append(" ")
                node = node.next
            elif tag[0] == "-" or tag in _UNREAD:
                node = node.next
            else:
                above.append(node)
                box, node = self._open(tag, node.attributes, box), node.first_child

    def _open(self, tag: str, said: Attributes, parent: Box) -> Box:
        if tag not in _INLINE and self._runs and self._runs[-1] != " ":
            self._runs.append(" ")
        box = Box(tag, said, parent, len(self._runs), len(self.pictures), "", parent.region, parent.link)
        if said:
            names = f"{said.get('class') or ''} {said.get('id') or ''}"[:300]
            box.part = part_of(tag, (said.get("role") or "")[:20], names)
        else:
            box.part = part_of(tag, "", "")
        if box.part:
            box.region = region_of(box.part, parent.region)
        if tag in ("a", "area") and said.get("href"):
            box.link = box
            self.links.append(box)
        elif tag == "source" and parent.tag == "picture" and len(parent.sources) < 20:
            parent.sources.append(said)
        elif tag in _PICTURES and (tag != "video" or "poster" in said):
            self._add_picture(box, parent)
        return box

    def _add_picture(self, box: Box, parent: Box) -> None:
        box.sources, parent.sources = [*parent.sources, box.attributes], []
        if self.pictures and _are_twins(self.pictures[-1], box):
            self.pictures[-1].sources += box.sources
        else:
            self.pictures.append(box)

    def _close(self, box: Box) -> None:
        runs, parent = self._runs, box.parent
        if box.first == len(self.pictures) and _is_an_image_object(box.attributes):
            box.sources = [{"src": box.attributes.get("itemid")}]  # a script would have put it here
            self.pictures.append(box)
        box.end, box.last = len(runs), len(self.pictures)
        if box.link is box:
            box.anchor = _start_of(runs, box.start)
        is_short = box.end - box.start <= _MOST_RUNS
        if (box.part or box.captions) and parent and box.first == box.last and is_short:
            if box.part == "caption" or (box.part == "title" and parent.part == "figure"):
                within = [text for _, text in box.captions]
                box.captions = [(box.first, " ".join([*within, _start_of(runs, box.start)])[:_MOST_CHARS])]
                del runs[box.start :]  # or it would be near to other pictures
            if box.part != "figure":
                parent.captions += box.captions[:_MOST_CAPTIONS]
        if box.tag not in _INLINE and runs and runs[-1] != " ":
            runs.append(" ")


def _start_of(runs: list[str], start: int) -> str:
    return "".join([run[:_MOST_CHARS] for run in runs[start : start + _MOST_RUNS]])[:_MOST_CHARS]


def _spaced(text: str) -> str:
    return " " * text[0].isspace() + " ".join(text.split()) + " " * text[-1].isspace()


def _is_an_image_object(said: Attributes) -> bool:
    return "itemid" in said and (said.get("itemtype") or "").endswith("/ImageObject")


def _are_twins(one: Box, other: Box) -> bool:
    """Whether these are a picture that a script loads, and its stand-in for browsers without scripts."""
    if not one.parent or not other.parent:
        return False
    hidden, shown = (one.parent, other.parent) if one.parent.tag == "noscript" else (other.parent, one.parent)
    is_beside = hidden.tag == "noscript" and hidden.parent is shown and other.start - one.start <= 1
    alts = (one.attributes.get("alt"), other.attributes.get("alt"))
    return is_beside and len(one.sources) == 1 and alts[0] == alts[1]
