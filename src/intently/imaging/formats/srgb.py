"""From any mode and colour space to opaque, eight-bit sRGB."""

import io
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageCms, ImageStat
from PIL.ExifTags import Base

from intently.imaging.formats.coded_colour import from_coded

CIELAB = 8  # as TIFF numbers it


def eight_bit(image: Image.Image) -> Image.Image:
    """Convert to a mode that can be resized smoothly."""
    if image.mode == "RGB" and getattr(image, "tag_v2", {}).get(Base.PhotometricInterpretation) == CIELAB:
        lab = Image.frombytes("LAB", image.size, image.tobytes())
        return lab.convert("RGB")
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


def opaque_srgb(image: Image.Image, info: Mapping[Any, Any]) -> Image.Image:
    """`info` is that of the file, and names its colour space."""
    profile = info.get("icc_profile")
    alpha = image.getchannel("A") if image.mode == "RGBA" else None
    colours = image.convert("RGB") if alpha else image
    transform = _to_srgb(profile, colours.mode) if profile else None
    if transform:
        colours = transform.apply(colours)
    elif colours.mode != "RGB":
        colours = colours.convert("RGB")
    if not profile:
        colours = from_coded(colours, info)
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
