"""How a box is written where there is only text: on the command line, and in a URL."""

import re

from intently.core.errors import QueryError

_NUMBER = re.compile(r"-?\d{1,9}(\.\d+)?", re.ASCII)


def written_box(text: str) -> tuple[int, int, int, int]:
    numbers = re.split(r"\s*,\s*|\s+", text.strip(" ()[]"))
    if len(numbers) != 4 or not all(map(_NUMBER.fullmatch, numbers)):
        raise QueryError(f"a box is four numbers of pixels, X0,Y0,X1,Y1, unlike {text[:50]!r}")
    x0, y0, x1, y1 = (round(float(each)) for each in numbers)
    return x0, y0, x1, y1
