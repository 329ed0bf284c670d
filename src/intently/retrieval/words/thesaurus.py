"""Synonyms (M2): the owner's own list first, then a table derived from WordNet."""

import re
from functools import cache, lru_cache
from pathlib import Path

from intently.core.files import read_text
from intently.store.derived.analysis import stems

GENERAL_THESAURUS = Path(__file__).parent / "data" / "thesaurus.txt"
MAX_SYNONYMS = 5

_SEPARATORS = re.compile(r"[,;\t，、]")
_PLURALS = (("", ""), ("s", ""), ("es", ""), ("ies", "y"))


@cache
def general_thesaurus() -> dict[str, str]:
    """Each word's group, as the line of the table that holds it."""
    return {word: line for line in GENERAL_THESAURUS.read_text().splitlines() for word in line.split(",")}


class Thesaurus:
    """Looks up words and short phrases. `own` has one group to a line, with commas between its members."""

    def __init__(self, own: Path) -> None:
        self._own: dict[tuple[str, ...], list[str]] = {}
        for line in read_text(own).splitlines() if own.exists() else ():
            cells = _SEPARATORS.split(line.partition("#")[0])  # which a spreadsheet may have quoted
            group = [" ".join(cell.replace('"', " ").split()) for cell in cells if stems(cell)]
            for word in group:
                self._own.setdefault(stems(word), []).extend(group)

    def synonyms(self, phrase: str) -> list[str]:
        """The other members of a phrase's groups. Only those from the general table are limited in number."""
        key = stems(phrase)
        general = [word for word in _general_group(phrase.lower()) if stems(word) != key][:MAX_SYNONYMS]
        return [word for word in dict.fromkeys(self._own.get(key, []) + general) if stems(word) != key]


def thesaurus_with(own: Path) -> Thesaurus:
    """The thesaurus with the owner's list as it is now."""
    return _thesaurus(own, own.stat().st_mtime_ns if own.exists() else None)


@lru_cache(maxsize=8)
def _thesaurus(own: Path, stamp: int | None) -> Thesaurus:
    return Thesaurus(own)


def _general_group(phrase: str) -> list[str]:
    for plural, singular in _PLURALS:
        candidate = phrase.removesuffix(plural) + singular
        if candidate in general_thesaurus() and stems(candidate) == stems(phrase):
            return general_thesaurus()[candidate].split(",")
    return []
