"""Keeping URLs that others supply away from private networks."""

import socket
import ssl
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

import httpx

from intently.core.errors import PictureError, UnavailableError

_GLOBAL_UNICAST, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Protocol assignments, which older Pythons take for global, and the address of Azure's host agent.
_ALSO_PRIVATE = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """An IPv6 address that stands for an IPv4 one is as public as that."""
    if isinstance(address, IPv4Address):
        is_listed = any(address in network for network in _ALSO_PRIVATE)
        return address.is_global and not address.is_multicast and not is_listed
    translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
    inner = address.ipv4_mapped or address.sixtofour or translated
    return is_public(inner) if inner else address.is_global and address in _GLOBAL_UNICAST


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def is_private(url: httpx.URL) -> bool:
    """A host that cannot be found is not."""
    try:
        return not _are_public(_addresses(url))
    except UnavailableError:
        return False


def is_allowed(url: httpx.URL, hosts: Collection[str]) -> bool:
    """An allowed host is a name or address, with or without a port."""
    return not {url.host, url.netloc.decode(), host_and_port(url)}.isdisjoint(map(str.lower, hosts))


def host_and_port(url: httpx.URL) -> str:
    usual = "" if url.port else ":443" if url.scheme == "https" else ":80"
    return url.netloc.decode() + usual


def proxy_for(url: httpx.URL) -> str | None:
    """The proxy that the environment names for a URL."""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_loopback(url) or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def refusal(url: httpx.URL) -> PictureError:
    return PictureError(f"{url.host} has no public address, and the owner has not allowed that host")


class PublicTransport(httpx.HTTPTransport):
    """Connects to the very address that it checked, so that a name cannot change its answer in between.

    Every redirect comes through here again.
    """

    def __init__(self, allowed_hosts: Collection[str]) -> None:
        # Connections are known by their address, and one that was verified for a name must serve no other.
        super().__init__(verify=trust(), limits=httpx.Limits(max_keepalive_connections=0))
        self._allowed = allowed_hosts
        self.was_public = False  # of the last host

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        *others, last = addresses = _addresses(request.url)
        self.was_public = _are_public(addresses)
        if not self.was_public and not is_allowed(request.url, self._allowed):
            raise refusal(request.url)
        for address in others:
            with suppress(httpx.ConnectError):
                return super().handle_request(_pinned(request, address))
        return super().handle_request(_pinned(request, last))


def _addresses(url: httpx.URL) -> list[str]:
    if url.scheme not in ("http", "https") or not url.host:
        raise PictureError(f"{url} is not a web address")
    try:
        found = socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except OSError as error:
        raise UnavailableError(f"cannot find the host {url.host}: {error.strerror}") from error
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def _are_public(addresses: list[str]) -> bool:
    return all(is_public(ip_address(address)) for address in addresses)


def _pinned(request: httpx.Request, address: str) -> httpx.Request:
    return httpx.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
    )


@cache
def trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()
