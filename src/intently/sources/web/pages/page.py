"""What is kept of a page. It is plain data, so that a source can keep it in its notes."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

READING = 3  # raise it when pages are read differently, so that those in notes are read again


@dataclass(slots=True)
class Mention:
    """One picture on a page."""

    urls: list[str]  # absolute, the best first; a source takes the first that it can get. May be a data URL
    texts: dict[str, list[str]] = field(default_factory=dict)  # by kind
    furniture: str = ""  # what on the page shows that it is no content, if anything
    is_featured: bool = False  # the page names it as its picture, or has it in its article
    is_linked: bool = False  # a link leads straight to it
    leads_to: str = ""  # the page that it links to


@dataclass(slots=True)
class Page:
    url: str
    title: str = ""
    mentions: list[Mention] = field(default_factory=list)  # none if it says noindex or noimageindex
    links: list[str] = field(default_factory=list)  # absolute, without fragments; none if it says nofollow
    address: str = ""  # where it says that it is published, or was saved from
    withheld: list[str] = field(default_factory=list)  # its pictures' URLs, if it says noindex
    is_barred: bool = False  # it says noindex or noimageindex
    is_cut: bool = False  # it is over a limit, so only its start was read

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Page":
        return replace(cls(**values), mentions=[Mention(**each) for each in values["mentions"]])
