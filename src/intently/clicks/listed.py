"""A query's clicks, for a caller's own list of results."""

from collections.abc import Sequence

import numpy as np

from intently.clicks.things import Things
from intently.core.arrays import best_first
from intently.core.clicks import Clicks
from intently.core.visits import Thing
from intently.retrieval.corpora.shortlist import Entry
from intently.retrieval.corpora.snapshot import Snapshot

_MOST_WITNESSES = 100


def among_listed(
    clicks: Clicks, listed: Sequence[Thing | None], things: Things, snapshot: Snapshot
) -> tuple[Clicks, list[Entry]]:
    """With positions in the list as items. Logged pictures that it lacks follow it, as witnesses."""
    candidates = things.candidates(clicks.items)
    indexed = candidates >= 0
    numbers = clicks.items.copy()
    numbers[indexed] = [each.number for each in things.of(candidates[indexed])]  # as they would be logged now
    place_of = {each.number: position for position, each in reversed([*enumerate(listed)]) if each}
    positions = np.array([place_of.get(number, -1) for number in numbers.tolist()], np.int64)

    others = np.flatnonzero(indexed & (positions < 0))
    others = others[snapshot.has_picture[candidates[others]]]
    telling = (clicks.counts.examined + clicks.counts.chosen + clicks.counts.unplaced)[others]
    others = others[best_first(telling, _MOST_WITNESSES)] if len(others) else others
    positions[others] = len(listed) + np.arange(len(others))
    pictures = snapshot.candidates.pictures[candidates[others]].tolist()
    witnesses = [Entry(len(listed) + at, picture, {}, is_listed=False) for at, picture in enumerate(pictures)]
    return clicks.among(positions), witnesses
