"""The text and dates in a picture's file. Coordinates are never read."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import IFD, Base

from intently.core.items import Description
from intently.imaging.metadata.captions import Said, described
from intently.imaging.metadata.xmp import read_xmp

_IPTC = {
    "title": (5,),
    "headline": (105,),
    "caption": (120,),
    "keywords": (25,),
    "creator": (80,),
    "rights": (116,),
    "spot": (92,),
    "city": (90,),
    "state": (95,),
    "country": (101,),
    "date": (55,),
}
_EXIF = {"caption": Base.ImageDescription, "creator": Base.Artist, "rights": Base.Copyright}
_WINDOWS = {
    "title": Base.XPTitle,
    "caption": Base.XPComment,
    "keywords": Base.XPKeywords,
    "creator": Base.XPAuthor,
}
_PNG = {"title": "Title", "caption": "Description", "creator": "Author", "rights": "Copyright"}


def read_metadata(image: Image.Image, exif: Image.Exif | None) -> tuple[str | None, Description]:
    """The day on which it was taken, and all else. A broken part costs only itself."""
    taken, camera, tags = None, [], Image.Exif()
    with suppress(Exception):  # no date, a blank one, or broken EXIF data
        tags = exif or image.getexif()
        make, model = (_text(tags.get(tag)).strip("\0 ") for tag in (Base.Make, Base.Model))
        camera = [make, model, f"{make} {model}"]
        text = tags.get_ifd(IFD.Exif)[Base.DateTimeOriginal]
        taken = date.fromisoformat(text[:10].replace(":", "-")).isoformat()
    readers: list[Callable[[Image.Image, Image.Exif], Said]] = [_xmp, _iptc, _exif, _windows, _png]
    sources = []
    for read in readers:
        with suppress(Exception):  # Pillow's readers raise many kinds
            sources.append(read(image, tags))
    return taken, described(sources, taken, camera)


def _xmp(image: Image.Image, tags: Image.Exif) -> Said:
    packet = tags.get(Base.XMLPacket) or image.info.get("xmp")
    if not packet:
        return {}
    return read_xmp(packet.encode() if isinstance(packet, str) else bytes(packet))


def _iptc(image: Image.Image, _: Image.Exif) -> Said:
    records = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
    said: Said = {}
    for field, numbers in _IPTC.items():
        for value in (records.get((2, number)) for number in numbers):
            said.setdefault(field, []).extend(map(_text, value if isinstance(value, list) else [value]))
    return said


def _exif(_: Image.Image, tags: Image.Exif) -> Said:
    said = {field: _text(tags.get(tag)).split("\0")[:1] for field, tag in _EXIF.items()}
    return said | {"creator": said["creator"][0].split(";")}


def _windows(_: Image.Image, tags: Image.Exif) -> Said:
    texts = {
        field: bytes(tags[tag]).decode("utf-16-le", "ignore")
        for field, tag in _WINDOWS.items()
        if tag in tags
    }
    return {
        field: text.split(";") if field in ("keywords", "creator") else [text]
        for field, text in texts.items()
    }


def _png(image: Image.Image, _: Image.Exif) -> Said:
    return {field: [_text(image.info.get(key))] for field, key in _PNG.items()}


def _text(value: object) -> str:
    """Writers use UTF-8 or Windows' Latin 1 whatever they declare, and Pillow takes both for Latin 1."""
    if isinstance(value, str):
        try:
            value = value.encode("latin-1")
        except UnicodeEncodeError:
            return str(value)
    if not isinstance(value, bytes):
        return ""
    try:
        return value.decode()
    except UnicodeDecodeError as error:
        is_cut_short = error.reason == "unexpected end of data" and not value[: error.start].isascii()
        return value.decode("utf-8" if is_cut_short else "cp1252", "ignore")
