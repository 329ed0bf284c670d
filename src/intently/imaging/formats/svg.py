"""SVG drawings, rendered from their own bytes alone."""

import base64
import gzip
import io
import re
import zlib
from contextlib import suppress
from urllib.parse import unquote
from xml.etree import ElementTree

from PIL import Image

from intently.core.errors import PictureError, TooLargeError
from intently.imaging.formats.opened import LONGEST_SIDE, Opened
from intently.imaging.markup import parse_xml

MAX_SVG_BYTES = 32 << 20

_SVG, _GZIP = "{http://www.w3.org/2000/svg}", b"\x1f\x8b"
_PROLOG = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->)*+", re.DOTALL)
_ROOT = re.compile(r"<(?:!DOCTYPE\s+)?(?:\w+:)?svg[\s>/]")
_FRAGMENT = re.compile(r"#[^/\\]*")
_RASTER = re.compile(r"\s*data:image/(?:png|jpe?g|gif|webp)[^,]*;base64,")
_LENGTH = re.compile(r"\s*(\d+(?:\.\d+)?|\.\d+)\s*+(|px|pt|pc|mm|cm|in)\s*")
_DPI = 96
_PIXELS_IN = {
    "": 1,
    "px": 1,
    "pt": _DPI / 72,
    "pc": _DPI / 6,
    "mm": _DPI / 25.4,
    "cm": _DPI / 2.54,
    "in": _DPI,
}


def is_svg(head: bytes, may_go_on: bool) -> bool:
    if head.startswith(_GZIP):
        with suppress(zlib.error):
            return is_svg(zlib.decompressobj(31).decompress(head, 1 << 16).removeprefix(_GZIP), False)
    text = head.decode("utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    rest = _PROLOG.sub("", text, count=1)
    return bool(_ROOT.match(rest)) or (may_go_on and rest.startswith("<!--"))  # a long licence


def open_svg(data: bytes) -> Opened:
    from resvg_py import svg_to_bytes

    if data.startswith(_GZIP):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_SVG_BYTES + 1)
    if len(data) > MAX_SVG_BYTES:
        raise TooLargeError.of_bytes(MAX_SVG_BYTES)
    root = parse_xml(data)
    if root.tag not in ("svg", f"{_SVG}svg"):
        raise PictureError("not a picture in a supported format")
    for element in root.iter():
        if not element.tag.startswith("{"):
            element.tag = _SVG + element.tag
        for name in [name for name in element.attrib if name.endswith("href")]:
            if link := _inner_link(element.attrib.pop(name)):
                element.set(name, link)
    png = svg_to_bytes(
        ElementTree.tostring(root, "unicode"),
        width=LONGEST_SIDE,
        height=LONGEST_SIDE,
        dpi=_DPI,
        skip_system_fonts=root.find(f".//{_SVG}text") is None,  # they are slow to list
    )
    image = Image.open(io.BytesIO(png), formats=["PNG"])
    image.info |= {"Title": root.findtext(f"{_SVG}title"), "Description": root.findtext(f"{_SVG}desc")}
    return Opened(image, _declared_size(root))


def _inner_link(link: str) -> str | None:
    """The renderer would read any file that a link names, and decode an inline picture of any size."""
    if start := _RASTER.match(link):
        with suppress(OSError, ValueError):
            data = base64.b64decode(unquote(link[start.end() :]) + "==")
            kind = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP"]).format
            return f"data:image/{str(kind).lower()};base64,{base64.b64encode(data).decode()}"
    return link if _FRAGMENT.fullmatch(link) else None


def _declared_size(root: ElementTree.Element) -> tuple[int, int] | None:
    """By this an icon is known for one, however large it is drawn."""
    width, height, *box = (
        found and float(found[1]) * _PIXELS_IN[found[2]]
        for found in map(
            _LENGTH.fullmatch,
            [
                root.get("width", ""),
                root.get("height", ""),
                *root.get("viewBox", "").replace(",", " ").split()[2:],
            ],
        )
    )
    if len(box) == 2 and box[0] and box[1]:  # a side that is not given follows from the shape
        scale = width / box[0] if width else height / box[1] if height else 1
        width, height = width or scale * box[0], height or scale * box[1]
    if width and height and 1 <= min(width, height) <= max(width, height) < 100_000:
        return round(width), round(height)
    return None
