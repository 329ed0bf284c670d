"""Finding the file that a manifest names in another letter case, as Windows and macOS would."""

import os
import unicodedata
from collections import defaultdict
from contextlib import suppress

from intently.core.limits import MAX_PATH_CHARS
from intently.sources.source import Notes

_NOTE = "spellings"


class Spellings:
    """What was found is remembered, so that a row keeps its place while its disk is unplugged."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._earlier: dict[str, str] = notes.get(_NOTE) or {}
        self._found: dict[str, str] = {}
        self._listings: dict[str, dict[str, list[str]]] = {}

    def of(self, absent: str) -> str:
        """The one file whose path differs from this one only by case or Unicode form, or else this one."""
        if path := self._search(absent) or self._earlier.get(absent):
            self._found[absent] = path
        return path or absent

    def save(self) -> None:
        if self._found != self._earlier:
            self._notes.put({_NOTE: self._found})

    def _search(self, path: str) -> str | None:
        if len(path) > MAX_PATH_CHARS:
            return None
        missing = []
        while not os.path.lexists(path) and os.path.basename(path):
            path, name = os.path.split(path)
            missing.append(name)
        for name in reversed(missing):
            alike = self._listing(path).get(folded(name), [])
            if name not in alike and len(alike) != 1:
                return None
            path = os.path.join(path, name if name in alike else alike[0])
        return path

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            with suppress(OSError, ValueError):
                for name in os.listdir(folder):
                    listing[folded(name)].append(name)
        return self._listings[folder]


def folded(name: str) -> str:
    """Without case or Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()
