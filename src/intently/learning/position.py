"""M23: how much less each position is looked at, by the position-based model (Chuklin et al., 2015).

A click takes a look, which depends on the position, and appeal, which depends on the query and picture.
Only pictures that were shown at several positions can tell the two apart.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from intently.core.arrays import Floats, Ints, Mask

DEPTH = 120  # later positions are taken to be looked at as often as this one

# How far a curve's logarithm is expected to lie from the assumed one's: in its power, in slow bends, in the
# power of a grid's rows, in each of its columns, and at each position alone.
_POWER, _BEND, _ROWS, _COLUMN, _ALONE = 0.4, 0.25, 0.4, 0.4, 0.08
_MEASURED = 0.5  # the share of the doubt about the tenth position that may be left
_MOST_ROUNDS, _SETTLED = 20, 1e-3


@dataclass(frozen=True)
class PositionBias:
    """For each number of columns, how often each position is looked at, beside the first one."""

    curves: Mapping[int, Floats] = field(default_factory=dict)

    def __call__(self, columns: Ints, positions: Ints) -> Floats:
        """Positions count from 1."""
        chances = np.empty(len(positions))
        for layout in np.flatnonzero(np.bincount(columns)).tolist():
            inside = columns == layout
            chances[inside] = self.curve(layout)[positions[inside].clip(1, DEPTH) - 1]
        return chances

    def curve(self, columns: int) -> Floats:
        return self.curves[columns] if self.is_measured(columns) else assumed(columns)

    def is_measured(self, columns: int) -> bool:
        """Whether the log gave this layout's curve. If not, it is the assumed one."""
        return columns in self.curves

    @classmethod
    def fitted(cls, pairs: Ints, columns: Ints, positions: Ints, is_clicked: Mask) -> "PositionBias":
        """From impressions. `pairs` numbers each query and picture from 0."""
        curves = {}
        for layout in np.flatnonzero(np.bincount(columns)).tolist():
            inside = (columns == layout) & (positions <= DEPTH)
            shown, clicked = _moving(pairs[inside], positions[inside] - 1, is_clicked[inside])
            if len(shown) and (curve := _likeliest(shown, clicked, layout)) is not None:
                curves[layout] = curve
        return cls(curves)


def assumed(columns: int) -> Floats:
    """One over the position, for want of evidence. The eye takes in a grid's row faster than a list."""
    chances: Floats = 1 / (1 + np.arange(DEPTH) / max(columns, 1) ** 0.5)
    return chances


def _moving(pairs: Ints, at: Ints, is_clicked: Mask) -> tuple[Floats, Floats]:
    """Impressions and clicks by pair and position, for the pairs that were clicked and that moved."""
    somewhere = np.zeros(pairs.max(initial=-1) + 1, np.int64)
    somewhere[pairs] = at
    is_telling = (np.bincount(pairs, is_clicked) > 0) & (np.bincount(pairs, at != somewhere[pairs]) > 0)
    kept, count = is_telling[pairs], int(is_telling.sum())
    cells = (np.cumsum(is_telling) - 1)[pairs[kept]] * DEPTH + at[kept]
    shown, clicked = (
        np.bincount(each, minlength=count * DEPTH).reshape(count, DEPTH).astype(np.float32)
        for each in (cells, cells[is_clicked[kept]])
    )
    return shown, clicked


def _likeliest(shown: Floats, clicked: Floats, columns: int) -> Floats | None:
    """Newton's method on where each pair's clicks fell, from which its appeal cancels out.

    EM has to estimate every appeal too, and creeps when pictures move by only a few places.
    """
    doubt, start, shift = _doubt(columns), assumed(columns), np.zeros(DEPTH)
    of_pair, at_position = clicked.sum(axis=1, keepdims=True), clicked.sum(axis=0)
    for _ in range(_MOST_ROUNDS):
        shares = shown * (start * np.exp(shift)).astype(np.float32)
        shares /= shares.sum(axis=1, keepdims=True)
        expected = of_pair * shares
        information = np.diag(expected.sum(axis=0, dtype=float)) - expected.T @ shares
        left = np.linalg.solve(np.eye(DEPTH) + doubt @ information, doubt)
        step = left @ (at_position - expected.sum(axis=0, dtype=float) + information @ shift) - shift
        shift += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < _SETTLED:
            break
    curve: Floats = start * np.exp(shift)
    return curve if left[9, 9] <= _MEASURED * doubt[9, 9] else None


def _doubt(columns: int) -> Floats:
    """The prior covariance, by which positions with few clicks follow their neighbours. The first is fixed."""
    rows, column = np.divmod(np.arange(DEPTH), max(columns, 1))
    depths, row_depths = np.log1p(np.arange(DEPTH)), np.log1p(rows) * (columns > 1)
    covariance = (
        _POWER**2 * np.outer(depths, depths)
        + _BEND**2 * np.exp(-((depths - depths[:, None]) ** 2) / 2)
        + _ROWS**2 * np.outer(row_depths, row_depths)
        + _COLUMN**2 * (column == column[:, None])
        + _ALONE**2 * np.eye(DEPTH)
    )
    relative: Floats = covariance - covariance[0] - covariance[:, :1] + covariance[0, 0]
    return relative
