"""Decoding a picture at reduced size: upright, in sRGB, and opaque."""

import io
import struct
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageStat, UnidentifiedImageError

from intently.core.errors import PictureError, TooLargeError
from intently.core.limits import MAX_PIXELS

LONGEST_SIDE = 1024
HEAD_BYTES = 64

# A JPEG decodes far faster at a half, quarter or eighth of its size, so a little under the goal will do.
_LEAST_LONG_SIDE, _LEAST_SHORT_SIDE = 720, 384
# Pillow's other formats are rare, or run outside programs, or have no signature and claim any file.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "PPM", "JPEG2000", "PSD", "ICO")
_DNG_VERSION, _SUB_IFDS, _REDUCED = 50706, 330, 254


@dataclass(frozen=True, slots=True)
class Decoded:
    """A picture no larger than `LONGEST_SIDE`, with the upright size and the date of its original."""

    image: Image.Image
    width: int
    height: int
    taken: str | None = None


def format_of(head: bytes) -> str:
    """Name or refuse a file by its first bytes, so that a film is not read to its end for nothing."""
    _register_formats()
    if not head:
        raise PictureError("the file is empty")
    for name in _FORMATS:
        _, accepts = Image.OPEN.get(name, (None, None))
        with suppress(IndexError, struct.error):  # too short for the signature
            if accepts and accepts(head) is True:
                return name
    raise PictureError("not a picture in a supported format")


def decode(data: bytes, most_pixels: int = MAX_PIXELS) -> Decoded:
    """Decode a file's first frame. It lifts Pillow's limit on pixels, so call it in a decoder process."""
    format_of(data[:HEAD_BYTES])
    Image.MAX_IMAGE_PIXELS = most_pixels // 2  # Pillow refuses at twice its limit
    try:
        image = Image.open(io.BytesIO(data), formats=[name for name in _FORMATS if name in Image.OPEN])
        _refuse_raw(image)
        _restore_heif_orientation(image, data)
        return reduced(image)
    except Image.DecompressionBombError as error:
        raise TooLargeError(f"larger than the limit of {most_pixels // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise PictureError("a damaged picture, or a variant of its format that is not supported") from error
    except PictureError:
        raise
    except Exception as error:  # Pillow's readers raise many kinds
        cause = " ".join(str(error).split()) or type(error).__name__
        raise PictureError(f"a damaged picture: {cause}") from error


def reduced(image: Image.Image) -> Decoded:
    """Reduce an open picture, which may be changed in doing so."""
    long_side, short_side = max(image.size), min(image.size)
    scale = max(_LEAST_LONG_SIDE / long_side, _LEAST_SHORT_SIDE / short_side)
    image.draft(None, (round(image.width * scale), round(image.height * scale)))
    image.load()
    taken, profile = _date_taken(image), image.info.get("icc_profile")
    small = _eight_bit(image)
    if max(small.size) > LONGEST_SIDE:
        size = [max(1, round(side * LONGEST_SIDE / max(small.size))) for side in small.size]
        small = small.resize((size[0], size[1]), Image.Resampling.BICUBIC, reducing_gap=2.0)
    with suppress(Exception):  # broken EXIF data is no reason to lose the picture
        ImageOps.exif_transpose(small, in_place=True)
    width, height = (long_side, short_side) if small.width >= small.height else (short_side, long_side)
    small = _opaque_srgb(small, profile)
    small.info = {}
    return Decoded(small, width, height, taken)


@cache
def _register_formats() -> None:
    import pillow_heif

    Image.init()
    pillow_heif.register_heif_opener()


def _refuse_raw(image: Image.Image) -> None:
    """Many RAW files are TIFFs whose first picture is a thumbnail, which would pass for the photo."""
    tags = getattr(image, "tag_v2", {})
    if _DNG_VERSION in tags or (_SUB_IFDS in tags and tags.get(_REDUCED) == 1):
        raise PictureError("camera RAW files are not supported")


def _restore_heif_orientation(image: Image.Image, data: bytes) -> None:
    """pillow-heif clears the EXIF orientation and trusts the container, which some phones leave unset."""
    orientation, header = image.info.get("original_orientation"), data[: data.find(b"ipma")]
    if orientation and b"irot" not in header and b"imir" not in header:
        exif = image.getexif()
        exif[ExifTags.Base.Orientation] = orientation
        image.info["exif"] = exif.tobytes()


def _date_taken(image: Image.Image) -> str | None:
    with suppress(Exception):  # no date, a blank one, or broken EXIF data
        text = image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
        return date.fromisoformat(text[:10].replace(":", "-")).isoformat()
    return None


def _eight_bit(image: Image.Image) -> Image.Image:
    """Convert to a mode that can be resized smoothly."""
    if image.mode[0] in "IF":
        values = np.nan_to_num(np.asarray(image))
        # Files do not say how much of their range they use, so take the first usual one that holds all.
        highest = float(values.max())
        peak = next(usual for usual in (1.0, 255.0, 4095.0, 65535.0, highest) if usual >= highest)
        grey = Image.fromarray((values.clip(0) * np.float32(255 / peak)).round().astype(np.uint8))
        grey.info = image.info
        return grey
    if image.has_transparency_data:
        return image.convert("RGBA")
    if image.mode in ("RGB", "L", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _opaque_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    alpha = image.getchannel("A") if image.mode == "RGBA" else None
    colours = image.convert("RGB") if alpha else image
    transform = _to_srgb(profile, colours.mode) if profile else None
    if transform:
        colours = transform.apply(colours)
    elif colours.mode != "RGB":
        colours = colours.convert("RGB")
    if alpha is None or not alpha.getbbox():
        return colours
    is_white_drawing = ImageStat.Stat(colours.convert("L"), alpha).mean[0] > 235
    return Image.composite(
        colours, Image.new("RGB", image.size, "#404040" if is_white_drawing else "white"), alpha
    )


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB"):
            return None
        return ImageCms.ImageCmsTransform(
            source, ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")), mode, "RGB"
        )
    except (OSError, ValueError, ImageCms.PyCMSError):  # a broken profile, or one for another mode
        return None
