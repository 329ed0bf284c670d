"""Small pictures for pages that need no other file."""

import base64
import io

from PIL import Image


def shrunk(path: str, side: int) -> Image.Image:
    with Image.open(path) as image:
        image.thumbnail((side, side))
        return image.copy()


def data_url(image: Image.Image) -> str:
    image.save(jpeg := io.BytesIO(), "JPEG", quality=75, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
