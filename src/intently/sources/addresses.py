"""Keeping URLs that others supply away from private networks."""

import socket
import ssl
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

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


class PublicTransport(httpx.HTTPTransport):
    """Connects to the very address that it checked, so that a name cannot change its answer in between.

    Every redirect comes through here again. An allowed host is a name or address, with or without a port.
    """

    def __init__(self, allowed_hosts: Collection[str]) -> None:
        # Connections are known by their address, and one that was verified for a name must serve no other.
        super().__init__(verify=_trust(), limits=httpx.Limits(max_keepalive_connections=0))
        self._allowed = {host.lower() for host in allowed_hosts}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        *others, last = self._addresses(request.url)
        for address in others:
            with suppress(httpx.ConnectError):
                return super().handle_request(_pinned(request, address))
        return super().handle_request(_pinned(request, last))

    def _addresses(self, url: httpx.URL) -> list[str]:
        try:
            found = socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
        except OSError as error:
            raise UnavailableError(f"cannot find the host {url.host}: {error.strerror}") from error
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        is_allowed = self._allowed & {url.host, url.netloc.decode()}
        if not is_allowed and not all(is_public(ip_address(address)) for address in addresses):
            raise PictureError(f"{url.host} has no public address, and the owner has not allowed that host")
        return addresses


def _pinned(request: httpx.Request, address: str) -> httpx.Request:
    return httpx.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
    )


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()
