"""Times as logs write them. One without a zone is in UTC."""

import re
import warnings
from datetime import UTC, datetime
from functools import lru_cache

from intently.clicks.imports.formats.records import BrokenError
from intently.core.dates import is_ambiguous, period_of
from intently.core.visits import DAY

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PLAIN_EPOCH = _EPOCH.replace(tzinfo=None)
_COUNT = re.compile(r"\d{9,19}\.\d*")


def time_of(given: str | float | None) -> int:
    """In milliseconds since 1970, or 0 if none is given."""
    if not given:
        return 0
    if not isinstance(given, str):
        return _of_count(given)
    if given.isdecimal() and 8 < len(given) < 20:
        return _of_count(int(given))
    if given[4:5] != "-" and _COUNT.fullmatch(given):
        return _of_count(float(given))
    try:
        moment = datetime.fromisoformat(given)
    except ValueError:
        moment = _as_people_write(given[:100])
    since = moment - (_EPOCH if moment.tzinfo else _PLAIN_EPOCH)
    return since.days * DAY + since.seconds * 1000 + since.microseconds // 1000 or -1


def _of_count(count: float) -> int:
    """Its size tells seconds from their thousandths, millionths and billionths."""
    if not 1e8 <= count < 1e20:
        raise BrokenError(f"{str(count)[:30]} is not a time")
    while count >= 1e14:
        count //= 1000
    return round(count * 1000 if count < 1e11 else count)


@lru_cache(1024)
def _as_people_write(text: str) -> datetime:
    from dateutil.parser import parse

    if is_ambiguous(text):
        raise BrokenError(f"day and month could be either way round in {text!r}; write it as 2026-03-01")
    try:
        if (period := period_of(text)) and period[0] == period[1]:
            with warnings.catch_warnings(action="error"):  # of a zone that it does not know
                moment = parse(text)
            moment.utcoffset()  # refuses one that is out of range
            return moment
    except (ValueError, ArithmeticError, Warning):
        pass
    raise BrokenError(f"{text!r} is not a time; write it as 2026-03-01T10:00:00Z")
