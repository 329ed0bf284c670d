"""The formats that Pillow opens."""

import io
import struct
from contextlib import suppress
from functools import cache

from PIL import Image, TiffImagePlugin

from intently.core.errors import TooLargeError
from intently.imaging.formats.coded_colour import code_points
from intently.imaging.formats.frames import representative
from intently.imaging.formats.opened import Opened
from intently.imaging.formats.srgb import CIELAB

MAX_PROGRESSIVE_BYTES = 1536 << 20

# Pillow's other formats are rare, or run outside programs, or have no signature and claim any file.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "PPM", "JPEG2000", "PSD", "ICO")


def bitmap_format(head: bytes) -> str | None:
    _register_formats()
    for name in _FORMATS:
        _, accepts = Image.OPEN.get(name, (None, None))
        with suppress(IndexError, struct.error):  # too short for the signature
            if accepts and accepts(head) is True:
                return name
    return None


def open_bitmap(data: bytes) -> Opened:
    image = Image.open(io.BytesIO(data), formats=[name for name in _FORMATS if name in Image.OPEN])
    if image.info.get("progressive"):
        _check_progressive(image)
    if image.format in ("PNG", "AVIF", "HEIF"):
        image.info["code_points"] = code_points(data)
    return Opened(representative(image), orientation=_heif_orientation(image, data))


@cache
def _register_formats() -> None:
    import pillow_heif

    Image.init()
    pillow_heif.register_heif_opener()
    # Pillow has no 16-bit Lab, so its high bytes are read as if RGB, and `eight_bit` puts that right.
    for order, raw_mode in ((b"II", "RGB;16L"), (b"MM", "RGB;16B")):
        TiffImagePlugin.OPEN_INFO.setdefault((order, CIELAB, (1,), 1, (16, 16, 16), ()), ("RGB", raw_mode))


def _check_progressive(image: Image.Image) -> None:
    """Such a JPEG is held whole, at two bytes a sample, however small it is decoded."""
    samples = [across * down for _, across, down, _ in getattr(image, "layer", ())]
    bytes_each = 2 * sum(samples) / max(samples)
    if image.width * image.height * bytes_each > MAX_PROGRESSIVE_BYTES:
        most = MAX_PROGRESSIVE_BYTES / bytes_each / 10**6
        raise TooLargeError(
            f"larger than the limit of {most:.0f} megapixels for such a progressive JPEG; save it as baseline"
        )


def _heif_orientation(image: Image.Image, data: bytes) -> int | None:
    """pillow-heif clears the EXIF orientation and trusts the container, which some phones leave unset."""
    if not (orientation := image.info.get("original_orientation")):
        return None
    header = data[: data.find(b"ipma")]
    return None if b"irot" in header or b"imir" in header else int(orientation)
