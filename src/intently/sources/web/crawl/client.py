"""Asking for a URL as a polite crawler does. Every redirect meets the same checks as the first request."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import httpx
from protego import Protego

from intently.core.errors import PictureError, UnavailableError
from intently.core.limits import DOWNLOAD_SECONDS, SILENCE_SECONDS
from intently.sources.network.addresses import is_loopback
from intently.sources.network.download import AGENT, ENDLESS_REDIRECTS, HEADERS, MOST_REDIRECTS
from intently.sources.network.transfer import Body, Deadline, answered, explaining_failures
from intently.sources.web.crawl.pace import DEFAULT_RATE, LONGEST_WAIT_SECONDS, pace_of, seconds_of
from intently.sources.web.crawl.permits import Permits
from intently.sources.web.crawl.robots import ROBOTS_BYTES, robots_of

_MOST_TRIES = 3
_BUSY_SECONDS = 5.0  # for a 429 that names no time


class WithdrawnError(PictureError):
    """The site says that this is not for crawlers. Only such an answer removes what was known of it."""


class GoneError(WithdrawnError):
    """The site says that this does not exist."""


# Sees each request before it is sent, and may refuse it or add headers.
Prepare = Callable[[httpx.Request], None]


class Client:
    def __init__(self, permits: Permits, robots_age: float = 0.0) -> None:
        """A robots.txt that was read up to `robots_age` seconds ago is not read again."""
        self._permits, self._since = permits, time.monotonic() - robots_age

    @contextmanager
    def get(self, url: str, prepare: Prepare = lambda request: None) -> Iterator[httpx.Response]:
        """Yield a success, or a 304. Its body is unread."""
        with explaining_failures(), self._follow(url, prepare, self._delay_if_allowed) as response:
            if not (response.is_success or response.status_code == 304):
                is_gone = response.status_code in (404, 410)
                raise (GoneError if is_gone else UnavailableError)(answered(response))
            yield response

    def sitemaps(self, url: str) -> list[str]:
        with explaining_failures():
            site = httpx.URL(url)
            return [str(site.join(each)) for each in self._rules(site).sitemaps]

    def _delay_if_allowed(self, url: httpx.URL) -> float:
        rules = self._rules(url)
        if not rules.can_fetch(str(url), AGENT):
            raise WithdrawnError("robots.txt forbids it")
        if (delay := rules.crawl_delay(AGENT) or 0.0) > LONGEST_WAIT_SECONDS:
            raise UnavailableError(
                f"robots.txt asks for a delay of {delay:g} seconds, and the limit is {LONGEST_WAIT_SECONDS:g}"
            )
        return delay

    def _rules(self, url: httpx.URL) -> Protego:
        if url.scheme not in ("http", "https") or not url.host:
            raise PictureError(f"{url} is not a web address")
        address = f"{url.scheme}://{url.netloc.decode()}/robots.txt"
        robots = robots_of(address, self._permits.trusts(url))
        if isinstance(rules := robots.rules(lambda: self._read_robots(address), self._since), str):
            raise UnavailableError(f"{rules} (asking for {address})")
        return rules

    def _read_robots(self, url: str) -> bytes:
        with explaining_failures(), self._follow(url, lambda request: None, lambda url: 0.0) as response:
            if response.is_server_error or response.status_code == 429:
                raise UnavailableError(answered(response))
            return Body.of(response).head(ROBOTS_BYTES) if response.is_success else b""

    @contextmanager
    def _follow(
        self, url: str, prepare: Prepare, delay_of: Callable[[httpx.URL], float]
    ) -> Iterator[httpx.Response]:
        address, cookies, tries, hops = httpx.URL(url), httpx.Cookies(), 1, 0
        while hops <= MOST_REDIRECTS:
            headers = HEADERS | {"Accept-Encoding": "gzip"}
            request = httpx.Request("GET", address, headers=headers, cookies=cookies)
            prepare(request)
            pace = pace_of(address.netloc.decode())
            pace.wait(max(self._gap(address), delay_of(address)))
            began, has_stalled = time.monotonic(), False
            try:
                with self._send(request) as response:
                    cookies.extract_cookies(response)  # some sites redirect until they get theirs back
                    if (pause := _pause_of(response)) is not None:
                        pace.stay_away(
                            pause, f"{answered(response)}, and asked for a pause of {pause:.0f} seconds"
                        )
                        has_stalled, tries = True, tries + 1
                        if tries <= _MOST_TRIES:
                            continue
                    if not response.has_redirect_location:
                        yield response
                        return
                    address = address.join(response.headers["Location"]).copy_with(fragment=None)
                    hops += 1
            except (httpx.HTTPError, UnavailableError):
                has_stalled |= time.monotonic() - began >= SILENCE_SECONDS
                raise
            finally:
                pace.note(has_stalled)
        raise UnavailableError(ENDLESS_REDIRECTS)

    @contextmanager
    def _send(self, request: httpx.Request) -> Iterator[httpx.Response]:
        """Each request has a connection of its own, which its deadline can cut from the start."""
        with (
            self._permits.transport(request.url) as transport,
            transport,
            Deadline(DOWNLOAD_SECONDS) as deadline,
        ):
            request.extensions = {
                "trace": deadline.watch,
                "timeout": httpx.Timeout(SILENCE_SECONDS).as_dict(),
            }
            with closing(transport.handle_request(request)) as response:
                response.request = request
                yield response

    def _gap(self, url: httpx.URL) -> float:
        if self._permits.rate:
            return 1 / self._permits.rate
        return 0.0 if is_loopback(url) else 1 / DEFAULT_RATE


def _pause_of(response: httpx.Response) -> float | None:
    if response.status_code not in (429, 503):
        return None
    asked = seconds_of(response.headers.get("Retry-After", ""))
    return _BUSY_SECONDS if asked is None and response.status_code == 429 else asked
