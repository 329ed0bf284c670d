"""Contact sheets: a page of results as one picture, or as one HTML file that needs no other."""

import math
from contextlib import suppress
from functools import cache
from html import escape
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from intently.cli.output import size_of, weak_heading
from intently.cli.terminal import harmless
from intently.core.errors import IntentlyError
from intently.core.files import check_replaceable, replacing
from intently.core.locations import is_url
from intently.core.results import Hit, Results, Sense
from intently.imaging.inline import data_url, shrunk

MAX_ON_A_SHEET = 1000

# Every sheet says what it is near its start, so that no other file is ever written over.
_MARK = "Intently contact sheet"
_TILE, _LABEL, _GAP, _HEADING = 240, 22, 12, 40
_OUTLINE = (("#191b22", 0.02), ("#ffd60a", 0.01))  # light on dark, so that it shows on any picture

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="{mark}">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 14px/1.35 system-ui, sans-serif }}
body {{ margin: 1.5rem }}
section {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(220px, 1fr)); gap: 1.25rem 1rem }}
figure {{ margin: 0; overflow-wrap: anywhere }}
img {{ display: block; width: 100%; height: 200px; object-fit: contain; background: #8882}}
figcaption {{ margin-top: .3rem }}
h2, small {{ color: GrayText }}
small {{ display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 3; overflow: hidden }}
</style>
<h1>{title}</h1>
{body}
</html>
"""

Sections = dict[str, list[tuple[int, Hit]]]  # by heading, hits with their ranks


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (".jpg", ".jpeg", ".png", ".html", ".htm"):
        raise IntentlyError(f"a contact sheet's name ends in .jpg, .png or .html, unlike {path}")
    check_replaceable(path, _MARK, "a contact sheet")


def of_results(results: Results, offset: int) -> Sections:
    sections: Sections = {}
    for rank, hit in enumerate(results, offset + 1):
        heading = "Matches" if hit.is_match else weak_heading(results)
        sections.setdefault(heading, []).append((rank, hit))
    return sections


def of_senses(senses: list[Sense[Hit]]) -> Sections:
    return {harmless(f"{sense.name} ({size_of(sense)})"): list(enumerate(sense.hits, 1)) for sense in senses}


def write(path: Path, sections: Sections, query: str) -> None:
    if sum(map(len, sections.values())) > MAX_ON_A_SHEET:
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


def _thumbnail(hit: Hit, side: int) -> Image.Image:
    if not hit.preview:
        return Image.new("RGB", (side, side), "#ddd")
    image = shrunk(hit.preview, side)
    if hit.region and hit.width:
        image, scale = image.convert("RGB"), image.width / hit.width
        corners = [(x * scale, y * scale) for x, y in (*hit.region, *hit.region[:2])]
        for colour, share in _OUTLINE:
            ImageDraw.Draw(image).line(corners, colour, math.ceil(share * max(image.size)), "curve")
    return image


def _name(hit: Hit) -> str:
    return harmless(hit.key or Path(hit.location).name)


def _picture(sections: Sections, title: str) -> Image.Image:
    count = sum(map(len, sections.values()))
    longest = max(map(len, sections.values()), default=0)
    across = max(3, min(longest, 10 if len(sections) > 2 else 5), math.ceil(math.sqrt(count)))
    step_x, step_y = _TILE + _GAP, _TILE + _LABEL + _GAP
    heights = [_HEADING + math.ceil(len(hits) / across) * step_y for hits in sections.values()]
    sheet = Image.new("RGB", (_GAP + across * step_x, _HEADING + sum(heights)), "white")
    draw, top = ImageDraw.Draw(sheet), _HEADING
    _label(draw, (_GAP, _GAP), title or "Results", 22, sheet.width - 2 * _GAP)
    for (heading, hits), height in zip(sections.items(), heights, strict=True):
        _label(draw, (_GAP, top + _GAP), heading, 16, sheet.width)
        for number, (rank, hit) in enumerate(hits):
            x, y = _GAP + number % across * step_x, top + _HEADING + number // across * step_y
            sheet.paste(ImageOps.pad(_thumbnail(hit, _TILE), (_TILE, _TILE), color="#f0f0f0"), (x, y))
            _label(draw, (x, y + _TILE + 3), f"{rank}. {_name(hit)}", 13, _TILE)
        top += height
    return sheet


def _label(draw: ImageDraw.ImageDraw, corner: tuple[int, int], text: str, size: int, width: int) -> None:
    font, text = _font(size), text[:200]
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
    body = "\n".join(
        f"<h2>{escape(heading)}</h2>\n<section>\n{''.join(_figure(*ranked) for ranked in hits)}</section>"
        for heading, hits in sections.items()
    )
    return _PAGE.format(mark=_MARK, title=escape(title or "Results"), body=body or "<p>No pictures found.")


def _figure(rank: int, hit: Hit) -> str:
    name, caption = escape(_name(hit)), escape(harmless(hit.caption))
    original = path.as_uri() if (path := Path(hit.location)).is_absolute() else hit.location
    record = f' · <a href="{escape(harmless(hit.link))}">record</a>' if hit.link and is_url(hit.link) else ""
    return (
        f'<figure><a href="{escape(harmless(original))}"><img alt="{caption or name}" '
        f'src="{data_url(_thumbnail(hit, 2 * _TILE))}"></a>'
        f"<figcaption>{rank}. {name}{record}<small>{caption}</small></figcaption></figure>\n"
    )
