"""What the owner says about how to read a source. The index remembers it for that source."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from intently.core.columns import Columns
from intently.core.errors import SourceError


@dataclass(frozen=True, slots=True)
class Options:
    """What is left at None stays as it was said before, or else has its default."""

    columns: Columns = field(default_factory=Columns)
    ignore: Sequence[str] | None = None  # patterns of paths to pass over, as in .gitignore
    replay: str | None = None  # for an archive, the address of a capture, with {timestamp} and {url}
    base_url: str | None = None  # for a saved site, where it is published
    live: bool | None = None  # fetch from the web what an archive or a saved site lacks
    rate: float | None = None  # for a crawl, requests a second to one host
    max_pages: int | None = None
    allowed_hosts: Sequence[str] = ()  # private hosts that pages may lead to

    @classmethod
    def of(cls, allowed_by_index: Sequence[str], /, **said: Any) -> "Options":
        """From a caller's keywords. One pattern or host need not be in a list."""
        names = [each.name for each in fields(cls)]
        if unknown := sorted(said.keys() - names):
            raise SourceError(
                f"there is no option {unknown[0]!r}; choose from {', '.join(names)}, ocr, crawls"
            )
        said = {name: value for name, value in said.items() if value is not None}
        for name in said.keys() & {"ignore", "allowed_hosts"}:
            said[name] = [said[name]] if isinstance(said[name], str) else list(said[name])
        said["allowed_hosts"] = (*allowed_by_index, *said.get("allowed_hosts", ()))
        return cls(**said)

    @property
    def are_for_a_source(self) -> bool:
        return self != Options(allowed_hosts=self.allowed_hosts)
