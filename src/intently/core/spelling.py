"""How a box and a statement are written where there is only text: on the command line, and in a URL."""

import re

from intently.core.errors import QueryError
from intently.core.region import Box

_NUMBER = re.compile(r"-?\d{1,9}(\.\d+)?", re.ASCII)


def box_of(text: str) -> Box:
    numbers = re.split(r"\s*,\s*|\s+", text.strip(" ()[]"))
    if len(numbers) != 4 or not all(map(_NUMBER.fullmatch, numbers)):
        raise QueryError(f"a box is four numbers of pixels, X0,Y0,X1,Y1, unlike {text[:50]!r}")
    x0, y0, x1, y1 = (round(float(each)) for each in numbers)
    return x0, y0, x1, y1


def said_of(text: str) -> str | tuple[str, str]:
    """ "more formal@ID" is said of that picture."""
    words, at, reference = text.partition("@")
    if at and not reference.strip():
        raise QueryError(f"name a picture after the @ in {text[:50]!r}")
    return (words, reference.strip()) if at else text
