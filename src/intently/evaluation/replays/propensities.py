"""The chances that positions are looked at, with the doubt that the earlier visits leave about them.

A curve that is too steep, or merely noisy, makes any change of order look like a gain. So each is a power of
the assumed curve, times the bumps of the fitted one that stand out from chance. The power fits the clicks on
results that changed their positions. Failing that, it is at most what explains the whole fall of clicks down
the page.
"""

from dataclasses import dataclass

import numpy as np

from intently.clicks.bias import fitted_bias
from intently.clicks.impressions import Impressions
from intently.core.arrays import Floats, Ints, Mask
from intently.learning.position import DEPTH, PositionBias, assumed
from intently.store.activity.visits import COUNTED, NEWEST_FIRST
from intently.store.database import Database

PLAUSIBLE = 25  # curves, at even steps of their probability. The middle one gives the estimate

_LEAST_CHANCE = 0.05
_VISITS = 10_000
_POWERS = np.linspace(0, 2, 101)
_MOST_DOUBT = 0.5  # about the power of a curve that counts as measured


@dataclass(frozen=True, slots=True)
class Curves:
    """One layout's, each by position."""

    plausible: Floats  # a row for each
    flatter: Floats
    is_measured: bool

    def ratios(self, old: Ints, new: Ints) -> Floats:
        """How much likelier each result is to be seen, by each plausible curve and then the flatter one."""
        chances = np.vstack([self.plausible, self.flatter]).T.clip(_LEAST_CHANCE)
        ratios: Floats = chances[new.clip(1, DEPTH) - 1] / chances[old.clip(1, DEPTH) - 1]
        return ratios


def curves_of(db: Database, layouts: set[int]) -> dict[int, Curves]:
    """From a log that holds only the earlier visits."""
    seen = Impressions.read(db, f"{COUNTED} AND shown NOT NULL {NEWEST_FIRST} LIMIT {_VISITS}")
    bias = fitted_bias(db)
    return {layout: _curves(seen, bias, layout) for layout in layouts}


def _curves(seen: Impressions, bias: PositionBias, layout: int) -> Curves:
    inside = (seen.columns == layout) & (seen.positions > 0)
    at, is_clicked = seen.positions[inside].clip(1, DEPTH) - 1, seen.worths[inside] > 0
    smooth, pairs = assumed(layout), seen.items[inside]
    if bias.is_measured(layout):
        has_moved = np.bincount(np.unique(pairs * DEPTH + at) // DEPTH)[pairs] > 1
        bumps = _bumps(bias.curve(layout), smooth, np.bincount(at[is_clicked & has_moved], minlength=DEPTH))
        powers = _powers(smooth, bumps, pairs, at, is_clicked)
        if np.ptp(powers) < _MOST_DOUBT:
            flattest = _powers(smooth, np.ones(DEPTH), pairs, at, is_clicked)[0]
            return Curves(smooth ** powers[:, None] * bumps / bumps[0], smooth**flattest, True)
    queries = np.unique(seen.topics[inside], return_inverse=True)[1]
    powers = _powers(smooth, np.ones(DEPTH), queries, at, is_clicked).clip(max=1)
    return Curves(smooth ** powers[:, None], smooth ** (np.median(powers) / 2), False)


def _bumps(fitted: Floats, smooth: Floats, clicks: Ints) -> Floats:
    """What no power of the smooth curve explains, shrunk by the noise that so many clicks leave in it."""
    if (positions := np.count_nonzero(clicks)) < 4:
        return np.ones(DEPTH)
    line = np.polyfit(np.log(smooth), np.log(fitted), 1, w=np.sqrt(clicks))
    rests = np.log(fitted) - np.polyval(line, np.log(smooth))
    by_chance = positions + 2 * np.sqrt(2 * positions)  # near the top of a chi-square's range
    variance = max(clicks @ rests**2 - by_chance, 0) / clicks.sum()
    bumps: Floats = np.exp(rests * variance * clicks / (variance * clicks + 1))
    return bumps


def _powers(smooth: Floats, bumps: Floats, groups: Ints, at: Ints, is_clicked: Mask) -> Floats:
    """Quantiles of the power, by the likelihood of where each group's clicks fell among its impressions."""
    clicks = np.bincount(groups, is_clicked)

    def fit(curve: Floats) -> float:
        looks = np.bincount(groups, curve[at])
        return float(np.log(curve[at[is_clicked]]).sum() - clicks[clicks > 0] @ np.log(looks[clicks > 0]))

    fits = np.array([fit(smooth**power * bumps) for power in _POWERS])
    chances = np.exp(fits - fits.max())
    below = np.append(0, np.cumsum(chances[1:] + chances[:-1]))
    return np.interp((np.arange(PLAUSIBLE) + 0.5) / PLAUSIBLE, below / below[-1], _POWERS)
