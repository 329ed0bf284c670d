"""What a replay finds."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["better", "probably better", "unclear", "probably worse", "worse", "same"]


@dataclass(frozen=True, slots=True)
class Gain:
    """In clicks by their worth, as a share of the logged order's, with a 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class WorseQuery:
    text: str
    clients: int  # who clicked in the held-out part
    gain: float
    is_clear: bool  # or it may be chance


@dataclass(frozen=True, slots=True)
class Replayed:
    """One method against the logged order."""

    verdict: Verdict
    reason: str
    gain: Gain
    gain_if_flatter: Gain  # if position matters less than the curve says
    changed: float  # the share of clicked lists that it re-ordered
    worse: tuple[WorseQuery, ...]  # the greatest losses first


@dataclass(frozen=True, slots=True)
class Replay:
    split: str  # the time from which visits are held out, in ISO 8601
    earlier_visits: int
    held_out_visits: int
    replayable: float  # the share of held-out visits
    with_earlier_clicks: float  # the share that is replayable, and whose query had clicks before the split
    clicked_visits: int  # that were scored
    clients: int  # who made those
    is_bias_measured: bool
    methods: dict[str, Replayed]
    notes: tuple[str, ...]
