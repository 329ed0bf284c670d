"""Numbers as spreadsheets write them."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from intently.core.errors import QueryError

# A currency or a unit may stand on either side.
_NUMBER = re.compile(
    r"([-−–+]?)\s*(?:[$€£¥₹]|[A-Z]{3} )?\s*([-−–]?)(\d[\d.,'’ ]*|[.,]\d+)(?:[eE]([-+]?\d{1,2}))?(\D{0,5})"
)
_WHOLE_PART = re.compile(r"\d*|\d{1,3}(?:\D\d{2,3})*\D\d{3}")  # India groups by twos, but for the last
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # thousands, or three decimals
_WHOLE = re.compile(r"(\d{1,12}|[1-9]\d{0,2}(?:[.,'’\s]\d{3}){1,3})(?:[.,]00?)?")
_WITH_EXPONENT = re.compile(r"\d(?:\.\d+)?[eE]\+?[01]?\d")  # as R writes 100000


def whole_number(cell: str, doubting: bool = False) -> int | None:
    """No count has three decimals, so those are thousands. With `doubting`, "1.000" is no clear number."""
    if _WITH_EXPONENT.fullmatch(cell):
        return int(float(cell)) if float(cell).is_integer() else None
    if not (found := _WHOLE.fullmatch(cell)) or (doubting and re.fullmatch(r"\d+[.,]000", cell)):
        return None
    return int(re.sub(r"\D", "", found[1]))


def numbers_of(cells: Iterable[str]) -> dict[str, float | None]:
    """Read one column. Its clear cells tell whether the decimal mark is a point or a comma."""
    found = {cell: _NUMBER.fullmatch(" ".join(normalize("NFKC", cell).split())) for cell in cells}
    digits = {cell: re.sub("['’]", " ", match[3]).strip() for cell, match in found.items() if match}
    marks = {_decimal_mark(text) for text in digits.values()} - {""}
    numbers: dict[str, float | None] = dict.fromkeys(found)
    for cell, text in digits.items():
        mark = _decimal_mark(text) or (next(iter(marks)) if len(marks) == 1 else ".")
        if "," in text and _GROUPED.fullmatch(text) and len(marks) != 1:
            raise QueryError(f"{cell!r} could have thousands or decimals; write it without the comma")
        whole, _, fraction = text.partition(mark)
        match, fraction = found[cell], fraction.replace(" ", "")
        if match and _WHOLE_PART.fullmatch(whole) and (fraction.isdigit() or not fraction):
            # Accounts write a minus last, but "5,-" is a price without cents.
            is_negative = match[1].strip("+") or match[2] or (match[5] == "-" and text[-1].isdigit())
            number = float(f"0{re.sub('[., ]', '', whole)}.{fraction}e{match[4] or 0}")
            numbers[cell] = -number if is_negative else number
    return numbers


def _decimal_mark(digits: str) -> str:
    """The decimal mark that a number shows or rules in, or "" if it does not tell."""
    separators = re.findall("[.,]", digits)
    if not separators or _GROUPED.fullmatch(digits):
        return ""
    last: str = separators[-1]
    return last if separators.count(last) == 1 else ",."[last == ","]
