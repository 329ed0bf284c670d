"""Camera RAW files, by the camera's own preview where that is large enough."""

import io
import re
from contextlib import suppress

from PIL import Image
from PIL.ExifTags import Base

from intently.core.errors import PictureError
from intently.imaging.formats.opened import LEAST_LONG_SIDE, Opened, check_pixels

# Olympus, Panasonic, Fujifilm, Canon's three, and Minolta. The others begin as any TIFF does.
RAW_SIGNATURE = re.compile(
    rb"IIR[OS]|MMOR|IIU\0|FUJIFILM|II\x1a\0\0\0HEAPCCDR|II\*\0....CR\x02|....ftypcrx |\0MRM", re.DOTALL
)
_SENSOR_DATA = (32803, 34892)
_ORIENTATION_BY_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)


def is_raw_tiff(data: bytes) -> bool:
    """Its first picture is often a thumbnail, which would pass for the photo."""
    tags = _tiff_tags(data) or Image.Exif()
    has_photo_below = Base.SubIFDs in tags and (
        tags.get(Base.NewSubfileType) == 1 or Base.ImageWidth not in tags
    )
    return (
        has_photo_below or Base.DNGVersion in tags or tags.get(Base.PhotometricInterpretation) in _SENSOR_DATA
    )


def open_raw(data: bytes) -> Opened:
    import rawpy

    try:
        with rawpy.imread(io.BytesIO(data)) as raw:
            size, orientation = (raw.sizes.width, raw.sizes.height), _ORIENTATION_BY_FLIP[raw.sizes.flip & 7]
            check_pixels(*size)
            exif = _tiff_tags(data)
            with suppress(rawpy.LibRawError, OSError):  # no preview, or a damaged one
                content = raw.extract_thumb().data
                preview = (
                    Image.open(io.BytesIO(content), formats=["JPEG"])
                    if isinstance(content, bytes)
                    else Image.fromarray(content)
                )
                exif = exif or preview.getexif()
                if max(preview.size) >= min(LEAST_LONG_SIDE, max(size)):
                    is_turned = (preview.width < preview.height) != (size[0] < size[1])
                    return Opened(preview, size, 1 if is_turned else orientation, exif)
            is_large = max(size) >= 2 * LEAST_LONG_SIDE
            pixels = raw.postprocess(use_camera_wb=True, half_size=is_large, user_flip=0)
            return Opened(Image.fromarray(pixels.squeeze()), size, orientation, exif)
    except rawpy.LibRawError as error:
        raise PictureError("a damaged RAW file, or one from a camera that is not supported") from error


def _tiff_tags(data: bytes) -> Image.Exif | None:
    with suppress(Exception):  # not a TIFF, or a broken one
        (tags := Image.Exif()).load(data)
        return tags
    return None
