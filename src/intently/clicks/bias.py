"""Fitting the log's position bias, and keeping it."""

import numpy as np

from intently.clicks.impressions import Impressions
from intently.learning.position import PositionBias
from intently.store.activity import set_setting, setting, tick
from intently.store.database import Database
from intently.store.visits import COUNTED, NEWEST_FIRST

_VISITS = 10_000
_GROWTH, _FEWEST_NEW = 0.1, 20


def fitted_bias(db: Database, until: int = 1 << 62) -> PositionBias:
    seen = Impressions.read(
        db, f"time < ? AND {COUNTED} AND shown NOT NULL {NEWEST_FIRST} LIMIT {_VISITS}", until
    )
    placed = seen.positions > 0
    return PositionBias.fitted(
        seen.items[placed], seen.columns[placed], seen.positions[placed], seen.worths[placed] > 0
    )


def kept_bias(db: Database) -> PositionBias:
    return PositionBias({int(columns): np.array(curve) for columns, curve in setting(db, "bias", {}).items()})


def refit(db: Database) -> None:
    """Every query's clicks are then counted afresh."""
    added, bias = _added(db), fitted_bias(db)
    with db.transaction():
        set_setting(db, "bias", {columns: curve.round(5).tolist() for columns, curve in bias.curves.items()})
        set_setting(db, "fitted", added)
        tick(db, "edition")


def is_stale(db: Database) -> bool:
    fitted = int(setting(db, "fitted", 0))
    return _added(db) - fitted >= max(_GROWTH * min(fitted, _VISITS), _FEWEST_NEW)


def _added(db: Database) -> int:
    return int(db.value("SELECT seq FROM sqlite_sequence WHERE name = 'visits'") or 0)
