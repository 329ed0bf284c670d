"""What an index says about its own work."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Progress:
    """One step of a long task. `total` is None while it is unknown."""

    task: str
    done: int = 0
    total: int | None = None


OnProgress = Callable[[Progress], None]


def silently(progress: Progress) -> None:
    """Ignore progress."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file or row that gave no picture, and why."""

    location: str
    reason: str


@dataclass(slots=True)
class JoinReport:
    """How a catalogue's rows met a folder's files."""

    catalogue: str
    column: str
    matched_rows: int
    unmatched_rows: dict[int, str]  # by line, the value that named no file
    unmatched_files: list[str]


@dataclass(frozen=True, slots=True)
class Move:
    """A source that was found at a new location."""

    old: str
    new: str


@dataclass(slots=True)
class AddReport:
    """What one `add` did. All counts are of places, except `embedded`, which is of pictures."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    embedded: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    still_skipped: int = 0  # skipped by an earlier run, and unchanged since
    joins: list[JoinReport] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)


@dataclass(slots=True)
class ReembedReport:
    """What one `reembed` did. Its counts leave out the pictures that an earlier, stopped one had done."""

    model: str
    embedded: int = 0
    from_previews: int = 0  # of those, the ones whose originals were remote, changed or out of reach
    untrained: list[str] = field(default_factory=list)  # methods that were trained with the old model


@dataclass(frozen=True, slots=True)
class SourceStatus:
    """One source, and how many of its places have a picture, await one, or were skipped."""

    location: str
    kind: str
    catalogues: list[str]
    indexed: int
    pending: int
    skipped: int


@dataclass(frozen=True, slots=True)
class HiddenRule:
    """What the owner hid, by "picture", "location" or "column", and how many pictures that hides."""

    target: str
    kind: str
    pictures: int


@dataclass(frozen=True, slots=True)
class Status:
    """What an index holds. `pictures` leaves out those that are hidden. A snapshot says when it was taken."""

    path: str
    format_version: int
    model: str | None
    pictures: int
    pending: int
    sources: list[SourceStatus]
    skipped: list[Skipped]
    hidden: list[HiddenRule]
    snapshot_time: str | None = None


@dataclass(slots=True)
class ExportReport:
    path: str
    exported: int = 0
    copies: int = 0  # near-copies that were left out
    skipped: list[Skipped] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class SkippedLines:
    """How many of a log's lines are of one kind, such as "broken", "too old" or "unknown picture"."""

    kind: str
    count: int
    examples: list[Skipped]


@dataclass(frozen=True, slots=True)
class LearnReport:
    """What one `learn` did. `visits` and `events` count those that the index did not have."""

    lines: int
    visits: int
    events: int
    ignored: dict[str, int]  # by action, the lines that say nothing about a result
    skipped: list[SkippedLines]
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class LogStatus:
    """The click log's settings, what it holds, and the times of its first and last visits."""

    is_on: bool
    retention_days: int
    visits: int
    events: int
    queries: int
    clients: int
    first: str | None
    last: str | None
