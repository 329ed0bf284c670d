"""The shape that every source has."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from intently.core.items import Item
from intently.core.reports import JoinReport, OnProgress, Skipped, silently

_LAYOUT = 2  # raise it when the same files come to be described differently, so that a scan notices


class Notes(Protocol):
    """What a source keeps between its scans: JSON values, by names that are valid text."""

    def get(self, name: str) -> Any: ...

    def items(self, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """In order of name, a few at a time."""

    def put(self, values: Mapping[str, Any]) -> None:
        """All of them are saved at once, and survive a kill."""

    def drop(self, names: Iterable[str]) -> None: ...


@dataclass(slots=True)
class Scan:
    """One pass over a source, or over `part` of it. The source notes here what it met besides items."""

    notes: Notes
    progress: OnProgress = silently
    part: str | None = None
    last_digest: str | None = None
    digest: str | None = None  # a source may set this, to a value that changes whenever its items may have
    unseen: dict[str, str] = field(default_factory=dict)  # folders where nothing may be removed, and why
    skipped: list[Skipped] = field(default_factory=list)
    joins: list[JoinReport] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def is_repeated(self) -> bool:
        """If so, the source yields nothing, and its places stay as they are."""
        return self.digest is not None and self.digest == self.last_digest


def digest_of(stamps: Mapping[str, str], *more: object) -> str:
    """For a scan, from its files' stamps and whatever else decides its items."""
    text = "\0".join([*stamps, *stamps.values(), repr((_LAYOUT, more))])
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


class Source(Protocol):
    kind: ClassVar[str]

    @property
    def location(self) -> str: ...

    def settings(self) -> dict[str, Any]:
        """What the index must remember, as JSON, to scan this source again."""

    def items(self, scan: Scan) -> Iterator[Item]:
        """Yield every place. A source that cannot be used raises `SourceError` before it yields any."""
