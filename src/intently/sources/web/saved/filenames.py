"""What the names in a folder say about whether it holds pages."""

import os
import re

from intently.core.locations import names_a_picture_file

_PAGE = re.compile(r"\.(?:[sx]?html|htm)(?:[?@][^/]*)?$", re.I)
_HOST = re.compile(r"(?:localhost|(?:[a-z0-9-]+\.)+[a-z]{2,}|\d+(?:\.\d+){3})(?::\d+)?")


def is_named_like_a_page(path: str) -> bool:
    return bool(_PAGE.search(path))


def is_a_host(name: str) -> bool:
    return bool(_HOST.fullmatch(name)) and not names_a_picture_file(name)


def has_pages(folder: str) -> bool:
    return any(is_named_like_a_page(name) and not name.startswith(".") for name in _names_in(folder))


def has_pages_at_its_top(folder: str) -> bool:
    """Or at the top of a host's folder, as wget makes them."""
    hosts = (os.path.join(folder, name) for name in _names_in(folder) if is_a_host(name))
    return has_pages(folder) or any(map(has_pages, hosts))


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
