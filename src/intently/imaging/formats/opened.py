"""What a format's reader hands on."""

from dataclasses import dataclass

from PIL import Image

LONGEST_SIDE = 1024
# A JPEG decodes far faster at a half, quarter or eighth of its size, so a little under the goal will do.
LEAST_LONG_SIDE, LEAST_SHORT_SIDE = 720, 384


@dataclass(frozen=True, slots=True)
class Opened:
    """A picture, and whatever its file knows better than the picture does."""

    image: Image.Image
    size: tuple[int, int] | None = None  # of the original, either way up
    orientation: int | None = None  # as EXIF numbers them
    exif: Image.Exif | None = None


def load_reduced(image: Image.Image, detail: int = 1) -> None:
    """Decode no more finely than is needed, where the format allows that."""
    scale = detail * max(LEAST_LONG_SIDE / max(image.size), LEAST_SHORT_SIDE / min(image.size))
    image.draft(None, (round(image.width * scale), round(image.height * scale)))
    image.load()


def check_pixels(width: int, height: int) -> None:
    """Pillow's own check, for the formats that it does not open."""
    if Image.MAX_IMAGE_PIXELS and width * height > 2 * Image.MAX_IMAGE_PIXELS:
        raise Image.DecompressionBombError
