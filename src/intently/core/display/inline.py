"""Small pictures for pages."""

import base64
import io

from PIL import Image


def shrunk(path: str, side: int | tuple[int, int]) -> Image.Image:
    with Image.open(path) as image:
        image.thumbnail(side if isinstance(side, tuple) else (side, side), reducing_gap=1.0)
        return image.copy()


def jpeg_of(image: Image.Image) -> bytes:
    image.save(jpeg := io.BytesIO(), "JPEG", quality=78, optimize=True)
    return jpeg.getvalue()


def data_url(image: Image.Image) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg_of(image)).decode()}"
