"""M23: how much less each position is looked at, by the position-based model (Chuklin et al., 2015)."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from intently.core.arrays import Floats, Ints, Mask

DEPTH = 120  # later positions are taken to be looked at as often as this one

_ROUNDS = 50
_DOUBT = 30.0  # the clicks at a position from which its own estimate counts as much as the assumed one


@dataclass(frozen=True)
class PositionBias:
    """For each number of columns, the chance that each position is looked at, if the first one is."""

    curves: Mapping[int, Floats] = field(default_factory=dict)

    def __call__(self, columns: Ints, positions: Ints) -> Floats:
        """Positions count from 1."""
        chances = np.empty(len(positions))
        for layout in np.flatnonzero(np.bincount(columns)).tolist():
            inside = columns == layout
            chances[inside] = self.curve(layout)[positions[inside].clip(1, DEPTH) - 1]
        return chances

    def curve(self, columns: int) -> Floats:
        return self.curves[columns] if columns in self.curves else assumed(columns)

    def is_measured(self, columns: int) -> bool:
        """Whether the log gave this layout's curve. If not, it is the assumed one."""
        return columns in self.curves

    @classmethod
    def fitted(cls, pairs: Ints, columns: Ints, positions: Ints, is_clicked: Mask) -> "PositionBias":
        """From impressions. `pairs` numbers each query and picture from 0."""
        curves = {}
        for layout in np.unique(columns).tolist():
            inside = (columns == layout) & (positions <= DEPTH)
            pair, at, clicked = pairs[inside], positions[inside] - 1, is_clicked[inside]
            moves = np.bincount(np.unique(pair * DEPTH + at) // DEPTH) > 1
            telling = (moves & (np.bincount(pair, clicked) > 0))[pair]
            if telling.any():
                looks, _ = expectation_maximisation(pair[telling], at[telling], clicked[telling])
                clicks = np.bincount(at[telling], clicked[telling], DEPTH)
                trust = np.minimum(clicks, clicks[0]) / (np.minimum(clicks, clicks[0]) + _DOUBT)
                curves[layout] = (looks / looks[0]) ** trust * assumed(layout) ** (1 - trust)
        return cls(curves)


def assumed(columns: int) -> Floats:
    """One over the position, for want of evidence. The eye takes in a grid's row faster than a list."""
    chances: Floats = 1 / (1 + np.arange(DEPTH) / max(columns, 1) ** 0.5)
    return chances


def expectation_maximisation(pairs: Ints, at: Ints, is_clicked: Mask) -> tuple[Floats, Floats]:
    """The chance that each position is looked at, and that each pair is clicked if it is."""
    at_position, of_pair = np.bincount(at, minlength=DEPTH), np.bincount(pairs)
    looks, appeals = np.full(DEPTH, 0.5), np.full(len(of_pair), 0.5)
    for _ in range(_ROUNDS):
        look, appeal = looks[at], appeals[pairs]
        missed = np.maximum(1 - look * appeal, 1e-9)
        looked, appealed = (
            np.where(is_clicked, 1, one * (1 - other) / missed)
            for one, other in ((look, appeal), (appeal, look))
        )
        looks = (np.bincount(at, looked, DEPTH) + 0.5) / (at_position + 1)
        appeals = np.bincount(pairs, appealed) / np.maximum(of_pair, 1)
    return looks, appeals
