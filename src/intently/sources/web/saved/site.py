"""What the index remembers of a saved site."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from intently.sources.web.crawl.asking import Asking


@dataclass(frozen=True, slots=True)
class Site:
    location: str
    is_one_page: bool
    base_url: str | None = None
    live: bool = False
    ignore: Sequence[str] = ()
    asking: Asking = field(default_factory=Asking)
