"""Some visits, read as what each client was shown and what it did with that."""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Ints
from intently.core.clicks import Clicks, Counts
from intently.core.visits import DAY, UNKNOWN, WORTH
from intently.learning.position import DEPTH, PositionBias
from intently.store.catalogue.records import AMONG, among
from intently.store.database import Database

_LEAST_CHANCE = 0.05  # of being looked at, or one click far down would outweigh all others
_USUAL_CLICKS = 4  # a client that makes more shares the weight of these among them
_HALF_LIFE, _QUIET_HALF_LIFE = 45 * DAY, 365 * DAY
_RECENT_CLIENTS = 10
_NOWHERE = 1 << 30


@dataclass(frozen=True, slots=True)
class Impressions:
    """A row for each client, query and thing, at the best position that it had there."""

    clients: Ints  # numbered afresh for each query. A visit without a client is one of its own
    items: Ints  # numbered from 0 for each query and thing
    things: Ints
    topics: Ints
    times: Ints
    columns: Ints
    positions: Ints  # from 1, or 0 if the log does not say what was shown
    ordinals: Ints  # the same, but also where only the click gives it
    worths: Floats  # 0 if it was passed over

    @classmethod
    def read(cls, db: Database, choice: str, *parameters: object) -> "Impressions":
        """`choice` is what follows WHERE in a query of the visits."""
        visits = db.rows(
            f"SELECT row, client, substr(shown, 1, {8 * DEPTH}), topic, time, columns, skipped "
            f"FROM visits WHERE {choice}",
            *parameters,
        )
        rows, names, lists, *rest = zip(*visits, strict=True) if visits else [()] * 7
        topics, times, columns, skipped = np.array(rest, np.int64)
        numbers = dict[object, int]()
        clients = np.array(
            [numbers.setdefault((each[1], each[3]) if each[1] else each[0], len(numbers)) for each in visits],
            int,
        )
        lengths = np.array([len(each or b"") // 8 for each in lists], np.int64)
        listed = np.repeat(np.arange(len(rows)), lengths)
        ranks = np.arange(len(listed)) - (np.cumsum(lengths) - lengths - skipped - 1)[listed]

        visit_at = dict(zip(rows, range(len(rows)), strict=True))
        sql = f"SELECT visit, action, thing, position, count FROM events WHERE visit {AMONG}"
        events = db.rows(sql, among(rows))
        acted, chosen, said, counts = (
            np.array([(visit_at[each[0]], *each[2:]) for each in events], np.int64).reshape(-1, 4).T
        )
        is_named = np.array([bool(name) for name in names], bool)[acted]
        worths = np.array([WORTH[each[1]] for each in events]) * np.where(is_named, 1, counts)
        # A thing that is chosen from outside a list was seen somehow, and its own position is all there is.
        said = said.clip(max=_NOWHERE - 1) + np.where(lengths[acted] > 0, _NOWHERE, 2 * _NOWHERE)

        visit = np.append(listed, acted)
        things = np.append(np.frombuffer(b"".join(filter(None, lists)), "<i8"), chosen)
        positions, worths = np.append(ranks, said), np.append(np.zeros(len(listed)), worths)
        items = _numbered(things ^ topics[visit])
        pairs = clients[visit] * len(items) + items
        order = np.sort(pairs * len(pairs) + np.arange(len(pairs))) % max(len(pairs), 1)  # a quicker argsort
        order = order[things[order] != UNKNOWN]
        starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
        best, first = np.minimum.reduceat(positions[order], starts), order[starts]
        is_disliked = np.minimum.reduceat(worths[order], starts) < 0
        return cls(
            clients[visit[first]],
            items[first],
            things[first],
            topics[visit[first]],
            times[visit[first]],
            columns[visit[first]],
            np.where(best < 2 * _NOWHERE, np.maximum(best % _NOWHERE, 1), 0),
            np.maximum(best % _NOWHERE, 1),
            np.where(is_disliked, 0, np.maximum.reduceat(worths[order], starts)),
        )

    def tally(self, bias: PositionBias, now: int) -> Clicks:
        """What one query's impressions come to, with the log's numbers as items."""
        is_placed, is_chosen = self.positions > 0, self.worths > 0
        clicks_made = np.bincount(self.clients, is_chosen)
        weights = (
            self._freshness(now) * (_USUAL_CLICKS / np.maximum(clicks_made, _USUAL_CLICKS))[self.clients]
        )
        shown, chances = weights * is_placed, bias(self.columns, self.ordinals)
        counts = Counts(
            shown=shown,
            examined=shown * chances,
            depth=shown * chances * np.log(np.maximum(self.positions, 1)),
            clicked=shown * is_chosen,
            chosen=shown * self.worths,
            corrected=weights * self.worths / np.maximum(chances, _LEAST_CHANCE),
            unplaced=weights * ~is_placed * self.worths,
        )
        things = np.full(self.items.max(initial=-1) + 1, UNKNOWN)
        things[self.items] = self.things
        return Clicks(
            things, counts.summed(self.items, len(things)), self.clients[is_chosen], self.items[is_chosen]
        )

    def _freshness(self, now: int) -> Floats:
        """Clicks fade quickly beside newer ones, and slowly while a query has none."""
        latest = np.sort(self.times[np.diff(self.clients, prepend=-1) != 0])[-_RECENT_CLIENTS:]
        recent = min(int(latest[0]), now) if len(latest) else now
        ages = (recent - self.times).clip(0) / _HALF_LIFE
        weights: Floats = np.exp2(-ages - (now - np.maximum(self.times, recent)).clip(0) / _QUIET_HALF_LIFE)
        return weights


def _numbered(values: Ints) -> Ints:
    """From 0, by size. Sorting the values alone is far quicker than `np.unique` with its inverse."""
    rising = np.sort(values)
    return np.searchsorted(rising[np.diff(rising, prepend=rising[:1] - 1) != 0], values)
