"""Counting what an import passes over, with a few examples of each kind."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from intently.core.reports import Skipped, SkippedLines

BROKEN, UNKNOWN_PICTURE, NO_QUERY, TOO_OLD = "broken", "unknown picture", "no query", "too old"
WAS_FORGOTTEN, NOT_SHOWN = "forgotten", "not shown"
EXAMPLES = 10
LINE_BITS = 40  # an origin is a file's number, and then a line's

_MOST_IGNORED = 50


class Tally:
    def __init__(self, files: Sequence[str]) -> None:
        self.ignored, self._files = Counter[str](), files
        self._counts, self._examples = Counter[str](), defaultdict[str, list[Skipped]](list)

    def skip(self, kind: str, origin: int, reason: str, count: int = 1) -> None:
        self._counts[kind] += count
        if len(examples := self._examples[kind]) < EXAMPLES:
            examples.append(Skipped(self.location(origin), reason))

    def ignore(self, kind: str) -> None:
        kind = kind[:100]
        self.ignored[kind if kind in self.ignored or len(self.ignored) < _MOST_IGNORED else "others"] += 1

    def location(self, origin: int) -> str:
        file, line = divmod(origin, 1 << LINE_BITS)
        return f"{self._files[file]}, line {line}"

    @property
    def skipped(self) -> list[SkippedLines]:
        return [
            SkippedLines(kind, count, self._examples[kind]) for kind, count in sorted(self._counts.items())
        ]
