"""What a search returns."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import overload

UNREAD_ID_PREFIX = "unread-"


@dataclass(frozen=True, slots=True)
class Place:
    """Somewhere that a picture occurs."""

    location: str
    source: str
    key: str | None
    caption: str
    fields: dict[str, str]
    link: str | None
    date: str | None  # a day, or the first and last possible day joined by "/"


@dataclass(frozen=True, slots=True)
class Hit:
    """One result. `location` is that of the place that matched best, which comes first in `places`.

    A picture that is found by its text before it has been read has a passing id, and no size or preview.
    """

    id: str
    location: str
    score: float
    is_match: bool
    key: str | None
    caption: str
    fields: dict[str, str]
    link: str | None
    date: str | None
    width: int | None
    height: int | None
    preview: str | None  # the path of a JPEG file inside the index
    places: tuple[Place, ...]
    copy_of: str | None = None  # the id of the first hit above it of which it is a near-copy


@dataclass(frozen=True)
class Results(Sequence[Hit]):
    """A page of hits, best first."""

    hits: tuple[Hit, ...] = ()
    total: int = 0  # results at all depths
    matches: int = 0  # how many of them match
    pending: int = 0  # places that are not embedded yet, and so are found only by their text
    synonyms: dict[str, list[str]] = field(default_factory=dict)  # by query word, those that found something
    query_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @overload
    def __getitem__(self, position: int) -> Hit: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence[Hit]: ...
    def __getitem__(self, position: int | slice) -> Hit | Sequence[Hit]:
        return self.hits[position]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)
