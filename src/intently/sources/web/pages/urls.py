"""One spelling for each URL, so that a picture has one location however its pages write it."""

import posixpath
import re
import string
from urllib.parse import unquote

from ada_url import join_url

MAX_URL_CHARS = 8192

_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_WEB_URL = re.compile(r"(https?://[^/]*)([^?#]*)([^#]*)")
_SPELT_VARIOUSLY = re.compile(r"%[0-9a-fA-F]{2}|[%\[\]{}|^`\\]")


def resolved(base: str, reference: str) -> str | None:
    """Where a browser would go from `base`, normalised. None unless that is an http or https URL."""
    if len(reference) > MAX_URL_CHARS:
        return None
    try:
        parts = _WEB_URL.match(join_url(base, reference))
    except ValueError:
        return None
    if not parts or parts.end() > MAX_URL_CHARS:
        return None
    return parts[1] + _SPELT_VARIOUSLY.sub(_respelt, parts[2] + parts[3])


def normalised(url: str) -> str:
    """As browsers send it, with escapes in one form and no fragment. What is no web URL stays as it is."""
    return resolved(url, url) or url


def host_of(url: str) -> str:
    """Of a normalised URL, with its port."""
    parts = _WEB_URL.match(url)
    return parts[1].partition("//")[2].rpartition("@")[2] if parts else ""


def path_of(url: str) -> str:
    """Of a normalised URL, still escaped."""
    parts = _WEB_URL.match(url)
    return parts[2] if parts else ""


def name_of(url: str) -> str:
    """Its file's name, without the suffix."""
    return posixpath.splitext(unquote(posixpath.basename(path_of(url))))[0]


def _respelt(match: re.Match[str]) -> str:
    found = match[0]
    character = chr(int(found[1:], 16)) if len(found) == 3 else found
    return character if character in _UNRESERVED else f"%{ord(character):02X}"
