"""Pictures that only a site's style sheets use."""

from collections.abc import Iterable

_GRAPHICS = (".png", ".gif", ".svg", ".ico")
_LEAST_PAGES = 10


def theme_among(unused: Iterable[str], pages: int, pictures: int) -> set[str]:
    """A few graphics on none of many pages belong to a site's theme. Anything else may be wanted."""
    graphics = set(filter(is_a_graphic, unused))
    return graphics if pages >= _LEAST_PAGES and len(graphics) <= pictures / 20 else set()


def is_a_graphic(file: str) -> bool:
    return file.lower().endswith(_GRAPHICS)
