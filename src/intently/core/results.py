"""What a search returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, overload

UNREAD_ID_PREFIX = "unread-"
SORTS = ("relevance", "newest", "oldest")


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
    origin: str | None = None  # where its bytes are read from, if not from its location


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    strength: float
    origin: str  # "text" if the picture's own text has it; else "concept", "look-alikes" or the "model"


@dataclass(frozen=True, slots=True)
class Why:
    """Why a hit is where it is."""

    words: tuple[str, ...]  # those of the query, or their synonyms, that its text holds
    labels: tuple[Label, ...]
    likeness: float | None  # the cosine to the nearest liked picture
    stands_out: tuple[str, ...] = ()  # its most dominant attributes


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
    confidence: float = 1.0  # the chance that it matches
    copy_of: str | None = None  # the id of the first hit above it of which it is a near-copy
    why: Why | None = None
    region: tuple[tuple[float, float], ...] | None = None  # the corners of where a boxed object was found


@dataclass(frozen=True, slots=True)
class Details:
    """One picture, with its reasons, and its near-copies anywhere in the index."""

    hit: Hit
    copies: tuple[Hit, ...]


@dataclass(frozen=True, slots=True)
class Ranked:
    """One of a caller's own candidates."""

    index: int  # its position in the caller's list
    candidate: Any  # as it was given
    id: str | None  # of the picture by which it was judged; it serves as an example
    score: float  # from 0 to 1
    is_match: bool
    problem: str | None = None  # why it could not be seen, and so kept its place
    key: str | None = None  # the id or URL by which the caller named it


@dataclass(frozen=True, slots=True)
class Count:
    """How many matches have a value, and the filter that chooses them."""

    value: str
    count: int
    filter: str
    is_estimate: bool = False  # as in `Results`


Member = TypeVar("Member", Hit, Ranked)


@dataclass(frozen=True, slots=True)
class Sense(Generic[Member]):
    """One meaning of a query. `search` takes it, its id or its name."""

    id: str
    name: str
    query: str
    size: int
    cover: Member
    hits: tuple[Member, ...]
    is_estimate: bool = False  # its size is, and its hits are only the best members and a sample of the rest


@dataclass(frozen=True)
class Results(Sequence[Hit]):
    """A page of hits, best first."""

    hits: tuple[Hit, ...] = ()
    total: int = 0  # results at all depths
    matches: int = 0  # how many of them match
    pending: int = 0  # places that are not embedded yet, and so are found only by their text
    synonyms: dict[str, list[str]] = field(default_factory=dict)  # by query word, those that found something
    added_words: tuple[str, ...] = ()  # those that the method added to the query
    confidence: float = 0.0  # the chance that the likeliest result matches
    difficulty: float | None = None  # the share of reference queries that are easier
    notes: tuple[str, ...] = ()  # for the searcher, such as that a method fell back on another
    concept: str | None = None  # the one that was asked for, or that the words chose
    query_id: str = ""  # by which the log knows this search
    is_estimate: bool = False  # `matches` is from a sample, as when thousands match in a large index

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
