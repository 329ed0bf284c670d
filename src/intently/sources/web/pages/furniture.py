"""What one page shows of whether a picture is an icon, a tracker or a part of the site's frame."""

import re

from intently.sources.web.pages.outline import Attributes, Box
from intently.sources.web.pages.urls import name_of

LEAST_SIDE = 50  # icons are 48 pixels or less
_LEAST_SIDE_OF_A_HERO = 300

_PIXELS = re.compile(r"\s*(\d{1,6})(?:\.\d*)?(?:px)?\s*")
_STYLED = re.compile(r"(?<![\w-])(width|height)\s*:\s*(\d{1,6})px")
_CLASS = re.compile(r"(?<!\S)(?:avatar|emoji|wp-smiley|smilie|icon|(?:site-|custom-)?logo|spinner)(?!\S)")
_PLACEHOLDER = re.compile(
    r"(?:\w{0,12}[-_.])?(?:placeholder|spacer|1x1|1px|lazy-?load|ajax-loader)(?:[-_.]\w{0,12})?"
    r"|blank|loading|loader|pixel|transparent|spinner"
)


def is_a_placeholder(url: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(name_of(url).lower()))


def is_small(box: Box) -> bool:
    """A picture that a script loads is often declared as 1 by 1 until then."""
    least = min(_declared_sides(box.attributes), default=LEAST_SIDE)
    is_lazy = any(name.startswith("data-") and "src" in name for name in box.attributes)
    return least < LEAST_SIDE and not (is_lazy and least <= 1)


def is_in_the_frame(box: Box) -> bool:
    sides = _declared_sides(box.attributes) if box.region == "furniture" else None
    return sides is not None and (len(sides) < 2 or min(sides) < _LEAST_SIDE_OF_A_HERO)


def why_furniture(box: Box, is_described: bool) -> str:
    """Nothing, if it may be content."""
    said = box.attributes
    if is_in_the_frame(box):
        return "in the navigation, header or footer"
    if is_described:
        return ""
    if is_small(box):
        return "declared small"
    is_large = min(_declared_sides(said), default=0) >= _LEAST_SIDE_OF_A_HERO or "srcset" in said
    if said.get("role") in ("presentation", "none") and not is_large:
        return "decoration"
    if _CLASS.search((said.get("class") or "").lower()):
        return "an icon, avatar or logo"
    is_hidden = re.search(r"display\s*:\s*none|visibility\s*:\s*hidden", said.get("style") or "")
    if not said.get("alt") and is_hidden and box.parent and box.parent.tag == "noscript":
        return "a tracker"
    return ""


def _declared_sides(said: Attributes) -> list[int]:
    sides = {
        name: size[1] for name in ("width", "height") if (size := _PIXELS.fullmatch(said.get(name) or ""))
    }
    return list(map(int, (sides | dict(_STYLED.findall(said.get("style") or ""))).values()))
