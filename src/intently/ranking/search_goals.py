"""M28: what people mean by a query, from what they click together (Lu, Yang, Lin, Zha and Chen, 2014)."""

from typing import NamedTuple

import numpy as np

from intently.core.arrays import Floats, Ints, best_first
from intently.core.batches import batches
from intently.core.clicks import Clicks
from intently.core.pool import Collection, Pool
from intently.core.query import VECTOR, Query
from intently.learning.clusters import membership
from intently.learning.graphs import kernel, squared_distances
from intently.learning.spectral import spectral_clusters
from intently.ranking.groups import typical_first
from intently.ranking.likeness import min_max
from intently.ranking.method import Grouper, Need
from intently.ranking.together import chosen_by, co_clicks

_COUNTS, _MOST_RISK = range(2, 9), 0.8
_MOST_CLICKED = 300


class Goal(NamedTuple):
    members: Ints  # the clicked candidates, the medoid first
    share: float  # of the clients who clicked; one that clicked in several goals is shared among them


def goals_of(clicks: Clicks, collection: Collection) -> list[Goal]:
    """The commonest first. There are none if no clicked picture has been read."""
    counts = clicks.counts.corrected * collection.has_picture(clicks.items)
    if not counts.any():
        return []
    best = best_first(counts, min(int(np.count_nonzero(counts)), _MOST_CLICKED))
    clicked = clicks.items[best]
    chosen = chosen_by(clicks, clicked)
    labels = _least_risky(collection.features(VECTOR, clicked), chosen)
    if clicks.counts.clicked.any() or not clicks.counts.unplaced.any():
        votes = (chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1)).sum(axis=0)
    else:  # totals do not tell clients apart
        votes = counts[best]
    shares = np.bincount(labels, votes) / max(votes.sum(), 1e-9)
    return [
        Goal(typical_first(clicked[labels == label], collection), float(shares[label]))
        for label in np.argsort(-shares, kind="stable")
    ]


def _least_risky(vectors: Floats, chosen: Floats) -> Ints:
    """The risk is the share of co-clicked pairs that are parted, plus that of other pairs that are joined."""
    is_pair = ~np.eye(len(vectors), dtype=bool)
    together, one_goal = co_clicks(chosen, chosen) * is_pair, np.zeros(len(vectors), np.int64)
    is_tied, is_other = together > 0, (together == 0) & is_pair
    if not (is_tied.any() and is_other.any()):
        return one_goal

    def risk(labels: Ints) -> float:
        is_joined = labels == labels[:, None]
        return float(np.average(~is_joined, weights=together) + is_joined[is_other].mean())

    affinities = (kernel(vectors)(vectors, vectors) + min_max(together) + ~is_pair) / 2
    best = min(spectral_clusters(affinities, _COUNTS), key=risk)
    return best if risk(best) <= _MOST_RISK else one_goal


def group(query: Query, pool: Pool, members: Ints) -> list[Ints]:
    """Unclicked matches join the nearest goal. Those that are like no clicked picture make a last group."""
    assert query.clicks
    collection = pool.collection
    if not (goals := goals_of(query.clicks, collection)):
        return [members]
    clicked = np.concatenate([goal.members for goal in goals])
    own = np.repeat(np.arange(len(goals)), [len(goal.members) for goal in goals])
    examples, labels = collection.features(VECTOR, clicked), np.empty(len(members), np.int64)
    for batch in batches(range(len(members))):
        vectors = collection.features(VECTOR, members[batch])
        nearest = squared_distances(vectors, membership(own) @ examples).argmin(axis=1)
        labels[batch] = np.where(collection.resemblance(examples, vectors) >= 0, nearest, len(goals))
    of_item = np.full(len(query.clicks.items) + 1, -1)
    of_item[query.clicks.positions(clicked)] = own
    known = of_item[query.clicks.positions(members)]
    labels = np.where(known >= 0, known, labels)
    return [typical_first(members[labels == label], collection) for label in np.unique(labels)]


GROUPER = Grouper("search-goals", "what visitors mean, by what they click together", group, (Need.CLICKS,))
