"""What sites say about being crawled, in robots.txt (RFC 9309)."""

import threading
import time
from collections.abc import Callable

from cachetools import LRUCache, cached
from protego import Protego

from intently.core.errors import PictureError

ROBOTS_BYTES = 512 << 10
_FAILURE_SECONDS = 60.0


class Robots:
    """One site's rules, read once for all threads."""

    def __init__(self) -> None:
        self._lock, self._read_at = threading.Lock(), -float("inf")
        self._rules: Protego | str = ""  # or why there are none

    def rules(self, read: Callable[[], bytes], since: float) -> Protego | str:
        with self._lock:
            may_have_recovered = (
                isinstance(self._rules, str) and time.monotonic() > self._read_at + _FAILURE_SECONDS
            )
            if self._read_at < since or may_have_recovered:
                try:
                    self._rules = Protego.parse(read().decode("utf-8-sig", "replace"))
                except PictureError as error:
                    self._rules = str(error)
                self._read_at = time.monotonic()
            return self._rules


@cached(LRUCache(1000), lock=threading.Lock())
def robots_of(url: str, is_trusted: bool) -> Robots:
    """One crawl may be let through to a host where another is refused, so they are kept apart."""
    return Robots()
