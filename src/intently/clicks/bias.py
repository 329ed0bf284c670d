"""Fitting the log's position bias, and keeping it."""

from collections import Counter

import numpy as np

from intently.clicks.impressions import Impressions
from intently.learning.position import PositionBias
from intently.store.activity.access import set_setting, setting, tick
from intently.store.activity.visits import COUNTED, NEWEST_FIRST
from intently.store.catalogue.records import AMONG, among
from intently.store.database import Database

_VISITS, _LOOKED_THROUGH = 5000, 25_000
_VISITS_OF_A_CLIENT, _MOST_CLICKS = 10, 12  # on all queries, and on one, so that no bot bends the curve
_GROWTH, _FEWEST_NEW = 0.1, 20


def fitted_bias(db: Database) -> PositionBias:
    seen = Impressions.read(db, f"row {AMONG}", among(_latest(db)))
    is_clicked = seen.worths > 0
    kept = (seen.positions > 0) & (np.bincount(seen.clients, is_clicked) <= _MOST_CLICKS)[seen.clients]
    return PositionBias.fitted(seen.items[kept], seen.columns[kept], seen.positions[kept], is_clicked[kept])


def _latest(db: Database) -> list[int]:
    sql = f"SELECT row, client FROM visits WHERE {COUNTED} AND shown NOT NULL {NEWEST_FIRST}"
    rows, visits = list[int](), Counter[str]()
    for row, client in db.stream(f"{sql} LIMIT {_LOOKED_THROUGH}"):
        visits[client] += bool(client)
        if visits[client] <= _VISITS_OF_A_CLIENT:
            rows.append(row)
        if len(rows) == _VISITS:
            break
    return rows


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
