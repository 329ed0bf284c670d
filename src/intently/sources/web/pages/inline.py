"""Pictures that are written into a page, as data URLs."""

import base64
from urllib.parse import unquote_to_bytes

from intently.core.errors import PictureError

_LEAST_CHARS = 400  # what is shorter is a blank or a blur that stands in while the picture loads


def is_inline(url: str) -> bool:
    return url[:5].lower() == "data:"


def inline_picture(url: str) -> str | None:
    """The origin that a data URL makes, unless it is a placeholder or no picture."""
    is_picture = url[5:40].lower().startswith(("image/", "application/octet-stream", ";base64"))
    return (
        "data:" + url[5:].encode(errors="ignore").decode()
        if is_picture and len(url) >= _LEAST_CHARS
        else None
    )


def read(rest: str) -> bytes:
    kind, _, content = rest.partition(",")
    data = unquote_to_bytes(content)
    if not kind.rstrip().lower().endswith("base64"):
        return data
    try:
        return base64.b64decode(data + b"==")  # browsers do without the padding
    except ValueError as error:
        raise PictureError("a damaged data URL") from error
