"""Clickture's log: a picture's key, a query and its clicks, between tabs, with no header and no quoting."""

import re

CLICKTURE_ROLES = {"item": 0, "query": 1, "clicks": 2}

_ROW = re.compile(r"[^\t]+\t[^\t]+\t *\d[\d,.]*\s*")


def is_clickture(head: list[str]) -> bool:
    return 2 * sum(bool(_ROW.fullmatch(line)) for line in head) >= max(len(head), 1)
