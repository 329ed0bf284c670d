"""Decoding a picture at reduced size: upright, in sRGB, and opaque."""

from contextlib import suppress
from dataclasses import dataclass, field

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from intently.core.errors import PictureError, TooLargeError, UnavailableError
from intently.core.items import Description
from intently.core.limits import MAX_PIXELS
from intently.imaging.formats.bitmaps import bitmap_format, open_bitmap
from intently.imaging.formats.jxl import JXL_SIGNATURES, open_jxl
from intently.imaging.formats.mpf import camera_copy
from intently.imaging.formats.opened import LONGEST_SIDE, Opened, load_reduced
from intently.imaging.formats.raw import RAW_SIGNATURE, is_raw_tiff, open_raw
from intently.imaging.formats.srgb import eight_bit, opaque_srgb
from intently.imaging.formats.svg import is_svg, open_svg
from intently.imaging.metadata.embedded import read_metadata

HEAD_BYTES = 4096
_MOST_COPIED = 64_000_000  # pixels

_READERS = {"RAW": open_raw, "JXL": open_jxl, "SVG": open_svg}


@dataclass(frozen=True, slots=True)
class Decoded:
    """A picture no larger than `LONGEST_SIDE`, with the upright size, date and text of its original."""

    image: Image.Image
    width: int
    height: int
    taken: str | None = None
    embedded: Description = field(default_factory=Description)


def format_of(head: bytes) -> str:
    """Name or refuse a file by its first bytes, so that a film is not read to its end for nothing."""
    if not head:
        raise PictureError("the file is empty")
    if RAW_SIGNATURE.match(head):
        return "RAW"
    if name := bitmap_format(head):
        return name
    if head.startswith(JXL_SIGNATURES):
        return "JXL"
    if is_svg(head, may_go_on=len(head) >= HEAD_BYTES):
        return "SVG"
    raise PictureError("not a picture in a supported format")


def decode(data: bytes, most_pixels: int = MAX_PIXELS, detail: int = 1) -> Decoded:
    """It lifts Pillow's limit on pixels, so call it in a decoder process. `detail` multiplies the size."""
    name = format_of(data[:HEAD_BYTES])
    Image.MAX_IMAGE_PIXELS = most_pixels // 2  # Pillow refuses at twice its limit
    try:
        read = open_raw if name == "TIFF" and is_raw_tiff(data) else _READERS.get(name, open_bitmap)
        opened = read(data)
        return _reduced((detail == 1 and camera_copy(opened, data)) or opened, detail)
    except Image.DecompressionBombError as error:
        raise TooLargeError(f"larger than the limit of {most_pixels // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise PictureError("a damaged picture, or a variant of its format that is not supported") from error
    except PictureError:
        raise
    except MemoryError as error:
        raise UnavailableError("there was not enough memory to decode it") from error
    except Exception as error:  # the readers raise many kinds
        cause = " ".join(str(error).split()) or type(error).__name__
        raise PictureError(f"a damaged picture: {cause}") from error


def reduced(image: Image.Image, detail: int = 1) -> Decoded:
    """Reduce an open picture, which may be changed in doing so."""
    return _reduced(Opened(image), detail)


def _reduced(opened: Opened, detail: int) -> Decoded:
    image, longest = opened.image, detail * LONGEST_SIDE
    short_side, long_side = sorted(opened.size or image.size)
    load_reduced(image, detail)
    (taken, embedded), info = read_metadata(image, opened.exif), image.info
    small = eight_bit(_in_strips(image, longest) if image.width * image.height > _MOST_COPIED else image)
    if max(small.size) > longest:
        size = [max(1, round(side * longest / max(small.size))) for side in small.size]
        small = small.resize((size[0], size[1]), Image.Resampling.BICUBIC, reducing_gap=2.0)
    with suppress(Exception):  # broken EXIF data is no reason to lose the picture
        if opened.orientation:
            small.getexif()[ExifTags.Base.Orientation] = opened.orientation
        ImageOps.exif_transpose(small, in_place=True)
    width, height = (long_side, short_side) if small.width >= small.height else (short_side, long_side)
    small = opaque_srgb(small, info).copy()  # a file's reader may still need its info
    small.info = {}
    return Decoded(small, width, height, taken, embedded)


def _in_strips(image: Image.Image, longest: int) -> Image.Image:
    """Reduce it to about twice `longest`. Converting it whole would take several times its memory."""
    if image.mode in ("RGB", "L", "CMYK") and not image.has_transparency_data:
        return image
    factor = max(max(image.size) // (2 * longest), 1)
    rows, strips = 64 * factor, []
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        strips.append((strip.convert("F") if image.mode[0] in "IF" else eight_bit(strip)).reduce(factor))
    small = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for number, strip in enumerate(strips):
        small.paste(strip, (0, number * strips[0].height))
    small.info = strips[0].info
    return small
