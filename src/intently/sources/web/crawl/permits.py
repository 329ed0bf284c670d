"""What the owner lets a crawl do, and the connections that keep it to that."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import parse_qs, urlencode

import httpx

from intently.core.errors import UnavailableError
from intently.core.locations import is_url
from intently.sources.network.addresses import PublicTransport, host_and_port, is_allowed, proxy_for, trust

# A site that the owner named must not turn its own name to a private address halfway through.
_seen_public: set[str] = set()


@dataclass(frozen=True, slots=True)
class Permits:
    rate: float | None = None
    allowed: tuple[str, ...] = ()
    named: frozenset[str] = frozenset()  # the hosts and ports of URLs that the owner wrote

    def trusts(self, url: httpx.URL) -> bool:
        return host_and_port(url) in self.named or is_allowed(url, self.allowed)

    @contextmanager
    def transport(self, url: httpx.URL) -> Iterator[httpx.BaseTransport]:
        """A proxy chooses the address itself, so it is given only the hosts that the owner chose."""
        if self.trusts(url) and (proxy := proxy_for(url)):
            if not is_url(proxy):
                raise UnavailableError("the environment names a proxy that is not http or https")
            yield httpx.HTTPTransport(proxy=proxy, verify=trust())
            return
        is_named = (host := host_and_port(url)) in self.named
        may_be_private = is_named and url.host not in _seen_public
        transport = PublicTransport([*self.allowed, host] if may_be_private else self.allowed)
        try:
            yield transport
        finally:
            if is_named and transport.was_public:
                _seen_public.add(url.host)

    def origin(self, url: str, final: str) -> str:
        """Where `read` gets a picture, with the permits that it needs. `final` is where it redirects to."""
        named = sorted(self.named & hosts_of([url, final]))
        said = urlencode(
            {"rate": [self.rate] if self.rate else [], "allowed": self.allowed, "named": named}, True
        )
        return f"crawl:{said} {url}" if said else f"crawl:{url}"

    @classmethod
    def of_origin(cls, rest: str) -> tuple["Permits", str]:
        """Permits stand before the URL, so that no URL can grant itself any."""
        query, url = rest.split(" ", 1) if rest.startswith(("rate=", "allowed=", "named=")) else ("", rest)
        said = parse_qs(query)
        rate = float(said["rate"][0]) if "rate" in said else None
        return cls(rate, tuple(said.get("allowed", ())), frozenset(said.get("named", ()))), url


def hosts_of(urls: Iterable[str]) -> frozenset[str]:
    """With their ports. A URL without one stands for both http and https."""
    hosts = set()
    for each in urls:
        with suppress(httpx.InvalidURL, ValueError):  # asking for it will give the reason
            url = httpx.URL(each)
            host = url.netloc.decode()
            hosts |= {host} if url.port else {f"{host}:80", f"{host}:443"}
    return frozenset(hosts)
