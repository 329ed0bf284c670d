"""The chances that positions are looked at, with the doubt that the earlier visits leave about them.

A curve that is too steep makes any change of order look like a gain. So each is raised to the power that fits
the clicks: those on pictures that changed their positions, or failing that, the fall of clicks down the page,
which is the most that position can explain.
"""

from dataclasses import dataclass

import numpy as np

from intently.clicks.bias import fitted_bias
from intently.clicks.impressions import Impressions
from intently.core.arrays import Floats, Ints, Mask
from intently.learning.position import DEPTH, assumed
from intently.store.database import Database
from intently.store.visits import COUNTED, NEWEST_FIRST

PLAUSIBLE = 25  # curves, at even steps of their probability. The middle one gives the estimate

_LEAST_CHANCE = 0.05
_VISITS = 10_000
_POWERS = np.linspace(0, 2, 101)


@dataclass(frozen=True, slots=True)
class Curves:
    """One layout's, each by position."""

    plausible: Floats  # a row for each
    flatter: Floats
    is_measured: bool

    def ratios(self, old: Ints, new: Ints) -> Floats:
        """How much likelier each result is to be seen, under each plausible curve and then the flatter one."""
        chances = np.vstack([self.plausible, self.flatter]).T.clip(_LEAST_CHANCE)
        ratios: Floats = chances[new.clip(1, DEPTH) - 1] / chances[old.clip(1, DEPTH) - 1]
        return ratios


def curves_of(db: Database, layouts: set[int]) -> dict[int, Curves]:
    """From a log that holds only the earlier visits."""
    seen = Impressions.read(db, f"{COUNTED} AND shown NOT NULL {NEWEST_FIRST} LIMIT {_VISITS}")
    bias, curves = fitted_bias(db), {}
    for layout in layouts:
        inside = (seen.columns == layout) & (seen.positions > 0)
        at, is_clicked = seen.positions[inside].clip(1, DEPTH) - 1, seen.worths[inside] > 0
        smooth = assumed(layout)
        if is_measured := bias.is_measured(layout):
            shape, pairs = bias.curve(layout), seen.items[inside]
            powers = _powers(shape, pairs, at, is_clicked)
            flatter = _powers(smooth, pairs, at, is_clicked)[0]
        else:
            shape, queries = smooth, np.unique(seen.topics[inside], return_inverse=True)[1]
            powers = _powers(shape, queries, at, is_clicked).clip(max=1)
            flatter = np.median(powers) / 2
        curves[layout] = Curves(shape ** powers[:, None], smooth**flatter, is_measured)
    return curves


def _powers(shape: Floats, groups: Ints, at: Ints, is_clicked: Mask) -> Floats:
    """Quantiles of the power, by the likelihood of where each group's clicks fell among its impressions."""
    clicks = np.bincount(groups, is_clicked)
    logs, has_clicks = np.log(shape[at[is_clicked]]).sum(), clicks > 0
    fits = np.array(
        [
            power * logs - clicks[has_clicks] @ np.log(np.bincount(groups, (shape**power)[at])[has_clicks])
            for power in _POWERS
        ]
    )
    chances = np.exp(fits - fits.max())
    below = np.append(0, np.cumsum(chances[1:] + chances[:-1]))
    return np.interp((np.arange(PLAUSIBLE) + 0.5) / PLAUSIBLE, below / below[-1], _POWERS)
