"""Contact sheets: a page of results as one picture, or as one HTML file that needs no other."""

import math
from contextlib import suppress
from functools import cache
from html import escape
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from intently.core.display.gallery import gallery
from intently.core.display.text import harmless
from intently.core.errors import IntentlyError
from intently.core.files import check_replaceable, replacing
from intently.core.results import Sections

MAX_ON_A_SHEET = 1000

# Every sheet says what it is near its start, so that no other file is ever written over.
_MARK = "Intently contact sheet"
_TILE, _LABEL, _GAP, _HEADING = 240, 22, 12, 40

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="{mark}">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 14px/1.35 system-ui, sans-serif }}
body {{ margin: 1.5rem }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (".jpg", ".jpeg", ".png", ".html", ".htm"):
        raise IntentlyError(f"a contact sheet's name ends in .jpg, .png or .html, unlike {path}")
    check_replaceable(path, _MARK, "a contact sheet")


def write(path: Path, sections: Sections, query: str) -> None:
    if sum(len(tiles) for _, tiles in sections) > MAX_ON_A_SHEET:
        raise IntentlyError(f"a contact sheet holds at most {MAX_ON_A_SHEET:,} results; lower --limit")
    title, suffix = harmless(query), path.suffix.lower()
    try:
        with replacing(path) as file:
            if suffix.startswith(".htm"):
                file.write(_page(sections, title).encode())
            elif suffix == ".png":
                from PIL.PngImagePlugin import PngInfo

                (notes := PngInfo()).add_text("Software", _MARK)
                _picture(sections, title).save(file, "PNG", pnginfo=notes)
            else:
                _picture(sections, title).save(file, "JPEG", quality=88, comment=_MARK)
    except OSError as error:
        raise IntentlyError(f"cannot write {path}: {error.strerror or error}") from error


def _picture(sections: Sections, title: str) -> Image.Image:
    count = sum(len(tiles) for _, tiles in sections)
    longest = max((len(tiles) for _, tiles in sections), default=0)
    across = max(3, min(longest, 10 if len(sections) > 2 else 5), math.ceil(math.sqrt(count)))
    step_x, step_y = _TILE + _GAP, _TILE + _LABEL + _GAP
    heights = [_HEADING + math.ceil(len(tiles) / across) * step_y for _, tiles in sections]
    sheet = Image.new("RGB", (_GAP + across * step_x, _HEADING + sum(heights)), "white")
    draw, top = ImageDraw.Draw(sheet), _HEADING
    _label(draw, (_GAP, _GAP), title or "Results", 22, sheet.width - 2 * _GAP)
    for (heading, tiles), height in zip(sections, heights, strict=True):
        _label(draw, (_GAP, top + _GAP), heading, 16, sheet.width)
        for number, tile in enumerate(tiles):
            x, y = _GAP + number % across * step_x, top + _HEADING + number // across * step_y
            sheet.paste(ImageOps.pad(tile.thumbnail(_TILE), (_TILE, _TILE), color="#f0f0f0"), (x, y))
            _label(draw, (x, y + _TILE + 3), tile.label, 13, _TILE)
        top += height
    return sheet


def _label(draw: ImageDraw.ImageDraw, corner: tuple[int, int], text: str, size: int, width: int) -> None:
    font, text = _font(size), harmless(text[:200])
    while draw.textlength(text, font) > width:
        text = text[:-2] + "…"
    draw.text(corner, text, "#222", font)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has little beyond ASCII, so prefer one of the system's."""
    for name in ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _page(sections: Sections, title: str) -> str:
    return _PAGE.format(mark=_MARK, title=escape(title or "Results"), body=gallery(sections, _TILE))
