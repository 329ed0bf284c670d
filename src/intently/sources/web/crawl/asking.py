"""How a source may ask the live web. Crawls, archives and saved sites all remember this."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from intently.core.errors import SourceError
from intently.core.options import Options


@dataclass(frozen=True, slots=True)
class Asking:
    rate: float | None = None
    allowed_hosts: tuple[str, ...] = ()

    @classmethod
    def restored(cls, settings: dict[str, Any]) -> "Asking":
        return cls(settings.get("rate"), tuple(settings.get("allowed_hosts", ())))

    def under(self, options: Options) -> "Asking":
        """Hosts add up, since a refresh may allow some for another source. An empty one starts afresh."""
        if options.rate is not None and not 0 < options.rate < math.inf:
            raise SourceError(f"the rate must be a number of requests a second above 0, not {options.rate}")
        kept = () if "" in options.allowed_hosts else self.allowed_hosts
        return Asking(options.rate or self.rate, tuple(sorted({*kept, *options.allowed_hosts} - {""})))

    def stamp_and_origin(self, url: str) -> tuple[str, str]:
        """Of a picture that only the web has. One that was refused is due again once its host is allowed."""
        import httpx  # slow to load

        from intently.sources.web.crawl.permits import Permits

        permits, stamp = Permits(self.rate, self.allowed_hosts), ""
        with suppress(httpx.InvalidURL, ValueError):  # asking for it will give the reason
            stamp = "allowed" * permits.trusts(httpx.URL(url))
        return stamp, permits.origin(url, url)
