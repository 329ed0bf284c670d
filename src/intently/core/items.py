"""What a source hands to the index."""

from dataclasses import dataclass, field

# The kinds of text that a place can have, and their weights in BM25F (M1).
TEXT_WEIGHTS = {"caption": 3.0, "name": 2.0, "title": 1.5, "body": 1.0, "url": 0.5}

Period = tuple[str, str]  # the first and last possible day, in ISO form
UNDATED: Period = ("", "")


@dataclass(slots=True)
class Description:
    """What a place says about its picture."""

    texts: dict[str, list[str]] = field(default_factory=dict)  # by kind
    fields: dict[str, str] = field(default_factory=dict)  # a row's public cells
    private: dict[str, str] = field(default_factory=dict)
    key: str | None = None
    link: str | None = None
    date: Period | None = None  # if None, the camera's date counts, and failing that `modified`
    modified: str | None = None
    catalogue: str | None = None  # the table whose row was joined to a file


@dataclass(slots=True)
class Item:
    """One place of a picture: a file, or a table's row."""

    location: str  # an absolute path or a URL, from which the bytes come
    stamp: str  # changes whenever the bytes may have
    description: Description
    occurrence: int = 0  # tells apart the places of one source that share a location
