"""Telling what was deleted from what is only out of reach, as on an unplugged disk."""

import os
import shlex
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from itertools import takewhile

from intently.core.locations import folder_prefix, folders_above, is_object, is_within
from intently.sources import storage
from intently.sources.files import EMPTY, is_gone
from intently.store.folder import mounts

_UNPLUGGED = "is missing, perhaps because its disk is unplugged"


def staying(count: int, location: str) -> str:
    """The end of a message about a location that is out of reach."""
    return f"; the {count:,} indexed there stay, unless you run: intently remove {shlex.quote(location)}"


def mounts_within(location: str) -> set[str]:
    return {point for point in mounts() if is_within(point, location)}


def why_gone(folder: str) -> str:
    if not storage.exists(folder):
        return _UNPLUGGED
    return EMPTY if is_gone(folder) else "has lost its files, perhaps because its disk is unplugged"


def emptied_folders(files: Iterable[str]) -> set[str]:
    """The folders that held some of these files, and now hold none at all."""
    one_each, reach = {os.path.dirname(file): file for file in files}, Reach()
    obstacles = filter(None, map(reach.obstacle, one_each.values()))
    return {folder for folder, reason in obstacles if reason == EMPTY}


class Locations:
    """Many locations, among which those within a folder are quick to find."""

    def __init__(self, locations: Iterable[str]) -> None:
        self._sorted = sorted(locations)

    def within(self, folder: str) -> list[str]:
        prefix = folder_prefix(folder)
        below = self._between(prefix, prefix[:-1] + chr(ord(prefix[-1]) + 1))
        return below if folder == prefix else self._between(folder, folder + "\0") + below

    def _between(self, start: str, end: str) -> list[str]:
        return self._sorted[bisect_left(self._sorted, start) : bisect_left(self._sorted, end)]


class Reach:
    """Looks, once for each folder, for the reason why files that a source names cannot be seen."""

    def __init__(self) -> None:
        self._is_gone = cache(is_gone)

    def obstacle(self, file: str) -> tuple[str, str] | None:
        """The location to blame and the reason, or None if the file was deleted from among others."""
        try:
            storage.require(file) if is_object(file) else os.lstat(file)
        except (FileNotFoundError, NotADirectoryError):
            blamed = file
            for above in takewhile(self._is_gone, folders_above(file)):
                blamed = above
                if storage.exists(above):
                    break
            return None if blamed == file else (blamed, EMPTY if storage.exists(blamed) else _UNPLUGGED)
        except OSError as error:
            return os.path.dirname(file), f"cannot be read ({error.strerror})"
        return file, "is a link that leads nowhere"
