"""What the API answers. The same classes make the JSON and describe it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from fastapi import Response
from pydantic_core import PydanticSerializationError, to_json

from intently.core import insights, results
from intently.core.advice import is_hard
from intently.core.insights import Curve
from intently.core.results import Place, Why


def answer(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    try:
        body = to_json(value)
    except PydanticSerializationError:  # a file's name need not be valid text
        body = json.dumps(value, default=asdict, ensure_ascii=False).encode(errors="replace")
    return Response(body, status, headers, "application/json")


@dataclass(frozen=True, slots=True)
class Problem:
    message: str


@dataclass
class Hit:
    """One result. Its addresses are relative to the server's own. Only the owner gets a `location`."""

    id: str
    score: float
    is_match: bool
    confidence: float
    key: str | None
    caption: str
    fields: dict[str, str]
    link: str | None
    date: str | None
    width: int | None
    height: int | None
    thumbnail: str | None
    preview: str | None
    location: str | None
    place_count: int
    copy_of: str | None
    why: Why | None
    region: tuple[tuple[float, float], ...] | None

    @classmethod
    def of(cls, hit: results.Hit) -> "Hit":
        own = f"api/v1/pictures/{hit.id}"
        return cls(
            *(hit.id, hit.score, hit.is_match, hit.confidence, hit.key, hit.caption, hit.fields, hit.link),
            *(hit.date, hit.width, hit.height),
            thumbnail=hit.preview and f"{own}/thumbnail",
            preview=hit.preview and f"{own}/preview",
            location=hit.location or None,
            place_count=len(hit.places),
            copy_of=hit.copy_of,
            why=hit.why,
            region=hit.region,
        )


@dataclass(frozen=True, slots=True)
class Results:
    hits: list[Hit]
    total: int
    matches: int
    is_estimate: bool
    pending: int
    synonyms: dict[str, list[str]]
    added_words: tuple[str, ...]
    confidence: float
    difficulty: float | None
    notes: tuple[str, ...]
    concept: str | None
    query_id: str
    is_hard: bool

    @classmethod
    def of(cls, found: results.Results) -> "Results":
        same = {name: getattr(found, name) for name in cls.__slots__[1:-1]}
        return cls(list(map(Hit.of, found)), **same, is_hard=is_hard(found))


@dataclass(frozen=True, slots=True)
class Sense:
    id: str
    name: str
    size: int
    is_estimate: bool
    cover: Hit
    hits: list[Hit]

    @classmethod
    def of(cls, sense: results.Sense[results.Hit]) -> "Sense":
        return cls(
            sense.id,
            sense.name,
            sense.size,
            sense.is_estimate,
            Hit.of(sense.cover),
            list(map(Hit.of, sense.hits)),
        )


@dataclass(frozen=True, slots=True)
class Details:
    """A visitor gets places without their locations and sources, and no original."""

    hit: Hit
    original: str | None
    places: tuple[Place, ...]
    copies: list[Hit]

    @classmethod
    def of(cls, details: results.Details) -> "Details":
        hit = details.hit
        original = f"api/v1/pictures/{hit.id}/original" if hit.location else None
        return cls(Hit.of(hit), original, hit.places, list(map(Hit.of, details.copies)))


@dataclass(frozen=True, slots=True)
class Goal:
    """`share` is that of the clients who clicked."""

    name: str
    share: float
    pictures: list[Hit]


@dataclass(frozen=True, slots=True)
class LoggedQuery:
    text: str
    searches: int
    clients: int
    clicks: int
    click_rate: float | None
    goals: list[Goal]

    @classmethod
    def of(cls, query: insights.LoggedQuery) -> "LoggedQuery":
        goals = [Goal(goal.name, goal.share, list(map(Hit.of, goal.pictures))) for goal in query.goals]
        return cls(query.text, query.searches, query.clients, query.clicks, query.click_rate, goals)


@dataclass(frozen=True, slots=True)
class Insights:
    searches: int
    clicks: int
    clients: int
    first: str | None
    last: str | None
    top: list[LoggedQuery]
    without_match: list[LoggedQuery]
    without_click: list[LoggedQuery]
    position_bias: tuple[Curve, ...]

    @classmethod
    def of(cls, found: insights.Insights) -> "Insights":
        top, unmatched, unclicked = (
            list(map(LoggedQuery.of, each)) for each in (found.top, found.without_match, found.without_click)
        )
        totals = found.searches, found.clicks, found.clients, found.first, found.last
        return cls(*totals, top, unmatched, unclicked, found.position_bias)
