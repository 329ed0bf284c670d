"""Dates as people write them, read as the period that they leave open."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from unicodedata import normalize

from intently.core.items import Period

_ISO_DAY = re.compile(r"(\d{4})[-:/.]?(\d\d)[-:/.]?(\d\d)(?:$|[T ]|\d{6}$)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d{4}\b")
_YEAR = re.compile(r"(?<!\d)(1\d{3}|2[01]\d\d)(?!\d)('?s\b)?")
_SHORT_SPAN = re.compile(r"\D*(\d\d)(\d\d)\s*[-–/]\s*(\d\d)\D*")
_CJK_UNITS = str.maketrans("年月日", "-- ")
_MOST_CHARS = 500


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """Tell the order of a column's dates from those that have only one reading, if they agree."""
    pairs = [(int(found[1]), int(found[2])) for text in texts if (found := _YEAR_LAST.match(text))]
    orders = {first > 12 for first, second in pairs if (first > 12) != (second > 12)}
    return orders.pop() if len(orders) == 1 else None


def is_ambiguous(text: str) -> bool:
    """Whether day and month could be either way round."""
    found = _YEAR_LAST.match(text)
    return found is not None and int(found[1]) != int(found[2]) and max(int(found[1]), int(found[2])) <= 12


def period_of(text: str, day_first: bool | None = None) -> Period | None:
    """Read "2024-03-01", "March 2024", "c. 1890", "1890–95" or "1920s". An ambiguous date gives its year."""
    text = normalize("NFKC", text[:_MOST_CHARS]).translate(_CJK_UNITS).strip("- ")
    if found := _ISO_DAY.match(text):
        with suppress(ValueError):
            day = date(*map(int, found.groups())).isoformat()
            return day, day
    years = [(int(year), bool(decade)) for year, decade in _YEAR.findall(text)]
    if not years:
        return None
    first, last = min(years)[0], max(year + 9 * decade for year, decade in years)
    if (span := _SHORT_SPAN.fullmatch(text)) and int(span[3]) > max(int(span[2]), 12):
        last = int(span[1] + span[3])
    if first == last and not text.isdigit() and not (day_first is None and is_ambiguous(text)):
        with suppress(ValueError, ArithmeticError):
            period = _parsed(text, first, bool(day_first and _YEAR_LAST.match(text)))
            if period[0].startswith(str(first)):  # or another number was taken for the year
                return period
    return f"{first}-01-01", f"{last}-12-31"


def _parsed(text: str, year: int, day_first: bool) -> Period:
    from dateutil.parser import parse

    # What the text leaves out comes from the default: once the year's first day, and once its last.
    first, last = (
        parse(text, default=datetime(year, *default), dayfirst=day_first, ignoretz=True).date().isoformat()
        for default in ((1, 1), (12, 31))
    )
    return first, last
