"""How often each host is asked. All the crawls and threads of a process share this."""

import threading
import time
from datetime import UTC
from email.utils import parsedate_to_datetime

from cachetools import LRUCache, cached

from intently.core.errors import UnavailableError

DEFAULT_RATE = 2.0  # requests a second
LONGEST_WAIT_SECONDS = 120.0
_LONGEST_ABSENCE_SECONDS = 3600.0
_MOST_STALLS, _STALLED_SECONDS = 20, 600.0


class Pace:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last = self._closed_until = -float("inf")
        self._why_closed, self._stalls = "", 0

    def wait(self, gap: float) -> None:
        """Take a turn, at least `gap` seconds after the last one."""
        while True:
            with self._lock:
                now = time.monotonic()
                if self._closed_until - now > LONGEST_WAIT_SECONDS:
                    raise UnavailableError(self._why_closed)
                if (left := max(self._last + gap, self._closed_until) - now) <= 0:
                    self._last = now
                    return
            time.sleep(left)

    def stay_away(self, seconds: float, why: str) -> None:
        """A short pause is sat out. During a long one, requests fail for this reason."""
        with self._lock:
            if (until := time.monotonic() + min(seconds, _LONGEST_ABSENCE_SECONDS)) > self._closed_until:
                self._closed_until, self._why_closed = until, why

    def note(self, has_stalled: bool) -> None:
        """Without this, a host that has stopped serving would cost a time-out for each of its URLs."""
        self._stalls = self._stalls + 1 if has_stalled else 0
        if self._stalls >= _MOST_STALLS:
            self.stay_away(_STALLED_SECONDS, f"its host stalled or was busy {_MOST_STALLS} times in a row")


@cached(LRUCache(10_000), lock=threading.Lock())
def pace_of(host: str) -> Pace:
    return Pace()


def seconds_of(retry_after: str) -> float | None:
    """The header holds seconds or a date."""
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    try:
        date = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return None
    return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
