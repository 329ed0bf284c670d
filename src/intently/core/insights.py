"""What the click log tells an owner."""

from dataclasses import dataclass

from intently.core.results import Hit


@dataclass(frozen=True, slots=True)
class Goal:
    """One thing that people mean by a query."""

    name: str
    share: float  # of the clients who clicked
    pictures: tuple[Hit, ...]  # the medoid first, and then the most clicked


@dataclass(frozen=True, slots=True)
class LoggedQuery:
    text: str
    searches: int  # first pages
    clients: int
    clicks: int  # of every kind, likes and purchases too
    click_rate: (
        float | None
    )  # the share of searches with a click, if the log has searches and not just totals
    goals: tuple[Goal, ...] = ()


@dataclass(frozen=True, slots=True)
class Curve:
    """The chance that each position is looked at, if the first one is."""

    columns: int  # 1 for a list, more for a grid, and 0 if the log does not say
    searches: int
    chances: tuple[float, ...]
    is_measured: bool  # or it is assumed, since too few pictures have changed their positions


@dataclass(frozen=True, slots=True)
class Insights:
    searches: int
    clicks: int
    clients: int
    first: str | None  # the times of the first and last search, in ISO 8601
    last: str | None
    top: tuple[LoggedQuery, ...]
    without_match: tuple[LoggedQuery, ...]
    without_click: tuple[LoggedQuery, ...]
    position_bias: tuple[Curve, ...]
