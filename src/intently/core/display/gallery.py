"""Rows of labelled pictures, as HTML that needs no other file."""

import io
import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from intently.core.display.inline import data_url
from intently.core.display.text import harmless

_IN_A_NOTEBOOK, _MOST_SECTIONS, _MOST_CHARS, _MOST_LINK_CHARS = 60, 20, 300, 2000
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP")
_OUTLINE = (("#191b22", 0.02), ("#ffd60a", 0.01))  # light on dark, so that it shows on any picture

# Styles are inline, since a notebook would apply a style sheet to all its cells, or else drop it.
_GRID = "display:grid;grid-template-columns:repeat(auto-fill,minmax({}px,1fr));gap:1em;margin:.5em 0 1em"
_FIGURE = "margin:0;overflow-wrap:anywhere;font:13px/1.35 system-ui,sans-serif"
_PICTURE = "display:block;width:100%;height:{}px;margin:0 0 .3em;object-fit:contain;background:#8882"
_CAPTION = "display:-webkit-box;-webkit-box-orient:vertical;-webkit-line-clamp:3;overflow:hidden;opacity:.7"


@dataclass(frozen=True, slots=True)
class Tile:
    label: str
    picture: object  # a file's path, its bytes or a PIL image. Anything else leaves the tile blank
    caption: str = ""
    original: str | None = None  # the address that the picture leads to
    record: str | None = None
    outline: Sequence[tuple[float, float]] = ()  # in shares of the picture's width

    def thumbnail(self, side: int) -> Image.Image:
        image = _small(self.picture, side) or Image.new("RGB", (side, side), "#ddd")
        corners = [(x * image.width, y * image.width) for x, y in (*self.outline, *self.outline[:2])]
        for colour, share in _OUTLINE if corners else ():
            ImageDraw.Draw(image).line(corners, colour, math.ceil(share * max(image.size)), "curve")
        return image


def gallery(sections: Sequence[tuple[str, Sequence[Tile]]], side: int) -> str:
    """Each section is a heading, which may be empty, and its tiles. Those are at least `side` wide."""
    return (
        "".join(
            f"<h2>{_text(heading)}</h2>\n" * bool(heading)
            + f'<div style="{_GRID.format(side)}">\n{"".join(_figure(each, side) for each in tiles)}</div>\n'
            for heading, tiles in sections
        )
        or "<p>No pictures found.</p>"
    )


def for_a_notebook(sections: Sequence[tuple[str, Sequence[Tile]]]) -> str:
    """Only the first of each section, since the pictures are saved with the notebook."""
    shown, total = [], sum(len(tiles) for _, tiles in sections)
    room, kept = _IN_A_NOTEBOOK, [section for section in sections if section[1]][:_MOST_SECTIONS]
    for number, (heading, tiles) in enumerate(kept):
        later = sum(min(len(each), _IN_A_NOTEBOOK // len(kept)) for _, each in kept[number + 1 :])
        shown.append((heading, tiles[: room - later]))
        room -= len(shown[-1][1])
    rest = total - (_IN_A_NOTEBOOK - room)
    more = f"<p>{rest:,} more are not shown.</p>" * bool(rest)
    # These classes keep a caption's dollar signs from being read as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{gallery(shown, 140)}{more}</div>'


def _small(picture: object, side: int) -> Image.Image | None:
    """None if it cannot be read, as when it has been removed since the search."""
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        if isinstance(picture, Image.Image):
            return _upright(picture.copy(), side)
        if isinstance(picture, str | Path | bytes):
            file = io.BytesIO(picture) if isinstance(picture, bytes) else os.path.expanduser(picture)
            with Image.open(file, formats=_FORMATS) as image:
                return _upright(image, side)
    return None


def _upright(image: Image.Image, side: int) -> Image.Image:
    image.thumbnail((side, side), reducing_gap=1.0)
    clear = ImageOps.exif_transpose(image).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear).convert("RGB")


def _figure(tile: Tile, side: int) -> str:
    label, caption = _text(tile.label), _text(tile.caption)
    picture = (
        f'<img style="{_PICTURE.format(side)}" alt="{caption or label}" '
        f'src="{data_url(tile.thumbnail(2 * side))}">'
    )
    record = f" · {_linked('record', tile.record)}" if tile.record else ""
    return (
        f'<figure style="{_FIGURE}">{_linked(picture, tile.original)}'
        f'<figcaption>{label}{record}<small style="{_CAPTION}">{caption}</small></figcaption></figure>\n'
    )


def _linked(markup: str, address: str | None) -> str:
    if not address or len(address) > _MOST_LINK_CHARS:
        return markup
    return f'<a href="{escape(harmless(address))}">{markup}</a>'


def _text(text: str) -> str:
    return escape(harmless(text[:_MOST_CHARS] + "…" * (len(text) > _MOST_CHARS)))
