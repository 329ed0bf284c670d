"""Who may do what, and by which names the server may be called."""

import hmac
import secrets
import socket
from collections.abc import Mapping, Sequence
from enum import IntEnum
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import SplitResult, unquote, urlsplit

from starlette.requests import cookie_parser

from intently.core.errors import IntentlyError

Headers = Mapping[str, str]

_SIGNS_OF_A_PROXY = ("forwarded", "x-forwarded-for", "x-real-ip", "via")


class Role(IntEnum):
    """Each may do all that those before it may."""

    STRANGER = 0  # gets the page's own files
    VISITOR = 1  # searches, and sees previews and public columns
    CALLER = 2  # re-ranks, and reads metrics
    OWNER = 3  # holds the token


class Access:
    """`urls` are the addresses by which people reach the server, if not by that on which it listens."""

    def __init__(
        self,
        host: str = "127.0.0.1",
        urls: Sequence[str] = (),
        token: str | None = None,
        public: bool = False,
    ) -> None:
        if token is not None and not (token.isascii() and token.isprintable() and token.split() == [token]):
            raise IntentlyError("a token is made of ASCII letters, digits and punctuation, with no spaces")
        self.token, self.is_public = token or secrets.token_urlsafe(24), public
        self.urls = list(map(_checked, urls))
        self.prefixes = sorted(
            {unquote(url.path).rstrip("/") for url in self.urls} - {""}, key=len, reverse=True
        )
        self._origins = {f"{url.scheme}://{url.netloc.lower()}" for url in self.urls}
        names = {host.lower(), *(url.hostname or "" for url in self.urls)}
        is_local = all(map(_is_loopback, names))
        machine = socket.gethostname().lower()
        self._names = names if _is_loopback(host) else names | {machine, f"{machine}.local"}
        self.without_token = Role.VISITOR if public else Role.CALLER if is_local else Role.STRANGER
        # Cookies go to every port of a host, so this one only shows pictures, and says nothing of the token.
        digest = hmac.new(self.token.encode(), b"pictures", "sha256").hexdigest()
        self.cookie_name, self.cookie = f"intently-{digest[:8]}", digest[8:]

    def role(self, headers: Headers, takes_cookie: bool = False) -> Role:
        """A wrong token counts as none, since some clients cannot do without one."""
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(token.strip(), self.token):
            return Role.OWNER
        if takes_cookie and _same(
            cookie_parser(headers.get("cookie", "")).get(self.cookie_name, ""), self.cookie
        ):
            return Role.OWNER
        is_relayed = any(sign in headers for sign in _SIGNS_OF_A_PROXY)
        return min(self.without_token, Role.VISITOR) if is_relayed else self.without_token

    def objection(self, headers: Headers) -> str | None:
        """Why a request may have been made by another site's page, through a visitor's browser."""
        host, site = headers.get("host", "").lower(), headers.get("sec-fetch-site", "none")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        # Only a name can be pointed at this server by someone else.
        if not (name in self._names or _is_loopback(name) or _address(name)):
            return "this server does not answer to that host name; its owner can add one with --url"
        if origin := headers.get("origin", "").lower():
            is_own = site == "same-origin" or origin in self._origins or origin.partition("://")[2] == host
        else:
            is_own = (
                site in ("none", "same-origin")
                or headers.get("sec-fetch-mode") == "navigate"
                or self.is_public
            )
        return None if is_own else "requests from other sites' pages are refused"


def _checked(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isascii():
            return parts
    except ValueError:
        pass
    raise IntentlyError(f"{url!r} is not an address such as https://example.org/pictures")


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else f".{name}".endswith(".localhost")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
