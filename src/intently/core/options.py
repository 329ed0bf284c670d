"""What the owner says about how to read a source. The index remembers it for that source."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from intently.core.columns import Columns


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
