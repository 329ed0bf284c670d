"""What a search returns, and how a notebook shows it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar, overload

from intently.core.locations import is_url

if TYPE_CHECKING:
    from intently.core.display.gallery import Tile

UNREAD_ID_PREFIX = "unread-"
SORTS = ("relevance", "newest", "oldest")

Sections: TypeAlias = "list[tuple[str, list[Tile]]]"  # each with its heading


class _Pictured:
    __slots__ = ()

    def _repr_html_(self) -> str:
        from intently.core.display.gallery import for_a_notebook  # Pillow is slow to import

        return for_a_notebook(sections_of(self))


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
class Hit(_Pictured):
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
class Ranked(_Pictured):
    """One of a caller's own candidates."""

    index: int  # its position in the caller's list
    candidate: Any = field(repr=False)  # as it was given
    id: str | None  # of the picture by which it was judged; it serves as an example
    score: float  # from 0 to 1
    is_match: bool
    problem: str | None = None  # why it could not be seen, and so kept its place
    key: str | None = None  # the id or URL by which the caller named it
    preview: str | None = None  # the path of a file that shows it: the index's preview, or the caller's own


@dataclass(frozen=True, slots=True)
class Count:
    """How many matches have a value, and the filter that chooses them."""

    value: str
    count: int
    filter: str
    is_estimate: bool = False  # as in `Results`


Member = TypeVar("Member", Hit, Ranked)


@dataclass(frozen=True, slots=True)
class Sense(_Pictured, Generic[Member]):
    """One meaning of a query. `search` takes it, its id or its name."""

    id: str
    name: str
    query: str
    size: int
    cover: Member
    hits: tuple[Member, ...]
    is_estimate: bool = False  # its size is, and its hits are only the best members and a sample of the rest


@dataclass(frozen=True)
class Results(_Pictured, Sequence[Hit]):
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
        return _PicturedTuple(self.hits[position]) if isinstance(position, slice) else self.hits[position]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)


Each = TypeVar("Each")


class PicturedList(_Pictured, list[Each]):
    """A list of senses or of re-ranked candidates. A notebook shows it, or a slice of it, as pictures."""

    def __getitem__(self, position: Any) -> Any:
        found = super().__getitem__(position)
        return PicturedList(found) if isinstance(position, slice) else found


class _PicturedTuple(_Pictured, tuple[Hit, ...]):
    pass


def weak_heading(results: Results) -> str:
    return "Weaker results" if results.matches else "No good match. The nearest"


def size_of(sense: Sense[Any]) -> str:
    return f"{'~' * sense.is_estimate}{sense.size:,}"


def sections_of(found: Any, offset: int = 0) -> Sections:
    """Lay out results, senses or hits, or one of those."""
    if isinstance(found, Results):
        tiles, matches = tiles_of(found, offset), sum(hit.is_match for hit in found)
        parts = [("Matches", tiles[:matches]), (weak_heading(found), tiles[matches:])]
        return [part for part in parts if part[1]]
    if isinstance(found, Hit | Ranked):
        return [("", [_tile(found, "")])]
    items = [found] if isinstance(found, Sense) else found
    if all(isinstance(each, Sense) for each in items):
        return [(f"{each.name} ({size_of(each)})", tiles_of(each.hits or [each.cover])) for each in items]
    return [("", tiles_of(each for each in items if isinstance(each, Hit | Ranked)))]


def tiles_of(members: Iterable[Hit | Ranked], offset: int = 0) -> "list[Tile]":
    return [_tile(each, f"{rank}. ") for rank, each in enumerate(members, offset + 1)]


def _tile(member: Hit | Ranked, rank: str) -> "Tile":
    from intently.core.display.gallery import Tile

    if isinstance(member, Hit):
        path, width = Path(member.location), member.width or 1
        return Tile(
            rank + (member.key or path.name),
            member.preview,
            member.caption,
            path.as_uri() if path.is_absolute() else member.location,
            member.link if is_url(member.link or "") else None,
            [(x / width, y / width) for x, y in member.region or ()],
        )
    given = member.candidate
    picture, text = (given.get("image"), given.get("text")) if isinstance(given, Mapping) else (given, given)
    name = member.key or (picture.name if isinstance(picture, Path) else "")
    if isinstance(given, Hit):
        name = _tile(given, "").label
    said = member.problem or (text if isinstance(text, str) and text != name else "")
    return Tile(
        rank + name,
        member.preview
        or (picture if member.id and not isinstance(picture, str) else None),  # never a stranger's path
        f"Was {member.index + 1}. {said}",
        picture if isinstance(picture, str) and is_url(picture) else None,
    )
