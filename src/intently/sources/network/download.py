"""Downloading a picture within limits on size and time."""

from collections.abc import Callable, Collection
from contextlib import closing
from functools import cache

import httpx

from intently.core.errors import UnavailableError
from intently.core.limits import (
    DOWNLOAD_SECONDS,
    MAX_FILE_BYTES,
    MAX_OUTSIDE_BYTES,
    OUTSIDE_DOWNLOAD_SECONDS,
    SILENCE_SECONDS,
)
from intently.core.version import VERSION
from intently.imaging.decode import HEAD_BYTES, format_of
from intently.sources.network.addresses import PublicTransport, is_private, proxy_for, refusal
from intently.sources.network.transfer import Body, Deadline, answered, explaining_failures

AGENT = "Intently"
HEADERS = {"User-Agent": f"{AGENT}/{VERSION}", "Accept-Encoding": "identity"}
MOST_REDIRECTS = 10
ENDLESS_REDIRECTS = f"the server redirects without end, or over {MOST_REDIRECTS} times"

_Send = Callable[[httpx.Request], httpx.Response]


def download(url: str) -> bytes:
    """Get a URL that the owner named. It may be private, but a public one cannot lead to a private one."""
    owners = _owners_client()

    def send_onward(request: httpx.Request) -> httpx.Response:
        if not is_private(httpx.URL(url)):
            if not proxy_for(request.url):
                return _public_client(()).send(request, stream=True)
            if is_private(request.url):
                raise refusal(request.url)
        return owners.send(request, stream=True)

    return _download(owners, url, MAX_FILE_BYTES, DOWNLOAD_SECONDS, send_onward)


def download_public(url: str, allowed_hosts: Collection[str]) -> bytes:
    """Get a URL that someone else named. No proxy is used, since it would choose the address itself."""
    with _public_client(allowed_hosts) as client:
        return _download(client, url, MAX_OUTSIDE_BYTES, OUTSIDE_DOWNLOAD_SECONDS)


@cache
def _owners_client() -> httpx.Client:
    return httpx.Client(timeout=SILENCE_SECONDS, headers=HEADERS)


def _public_client(allowed_hosts: Collection[str]) -> httpx.Client:
    """It keeps no connection open."""
    return httpx.Client(transport=PublicTransport(allowed_hosts), timeout=SILENCE_SECONDS, headers=HEADERS)


def _download(
    client: httpx.Client, url: str, most_bytes: int, seconds: float, send_onward: _Send | None = None
) -> bytes:
    """Follow redirects here, because httpx would read the body of each, however long."""
    with explaining_failures(), Deadline(seconds) as deadline:
        request = client.build_request("GET", url, extensions={"trace": deadline.watch})
        for hop in range(MOST_REDIRECTS + 1):
            sent = send_onward(request) if hop and send_onward else client.send(request, stream=True)
            with closing(sent) as response:
                if response.is_success:
                    deadline.hold(response.extensions["network_stream"])
                    body = Body.of(response)
                    format_of(body.head(HEAD_BYTES))
                    return body.whole(most_bytes)
                if not response.next_request:
                    raise UnavailableError(answered(response))
                request = response.next_request
        raise UnavailableError(ENDLESS_REDIRECTS)
