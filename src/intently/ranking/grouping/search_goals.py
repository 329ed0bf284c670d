"""M28: what people mean by a query, from what they click together (Lu, Yang, Lin, Zha and Chen, 2014)."""

from collections.abc import Sequence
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
from intently.ranking.by_clicks.together import chosen_by, co_clicks
from intently.ranking.method import Grouper, Need
from intently.ranking.parts.groups import typical_first
from intently.ranking.parts.likeness import min_max

_COUNTS, _FOLDS = range(2, 9), 2
_MOST_RISK, _LUCK = 0.95, 1.1  # chance has a risk of 1, give or take this over the root of the clients
_SHARPNESS, _TOGETHER = 4, 0.6
_MOST_CLICKED = 300


class Goal(NamedTuple):
    members: Ints  # the clicked candidates, the medoid first
    share: float  # of the clients who clicked; one that clicked in several goals is shared among them


def goals_of(clicks: Clicks, collection: Collection) -> list[Goal]:
    """The commonest first. There are none if no clicked picture has been read."""
    counts = clicks.counts.corrected * collection.has_picture(clicks.items)
    if not counts.any():
        return []
    clicked = clicks.items[best_first(counts, min(int(np.count_nonzero(counts)), _MOST_CLICKED))]
    chosen = chosen_by(clicks, clicked)
    labels = _least_risky(collection.vocabulary.meanings(collection.features(VECTOR, clicked)), chosen)
    votes = (chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1)).sum(axis=0)
    shares = np.bincount(labels, votes) / max(votes.sum(), 1e-9)
    return [
        Goal(typical_first(clicked[labels == label], collection), float(shares[label]))
        for label in np.argsort(-shares, kind="stable")
    ]


def _least_risky(vectors: Floats, chosen: Floats) -> Ints:
    """The risk is taken on held-out clients, or even random clicks would show several goals."""
    looks, folds = kernel(vectors)(vectors, vectors) ** _SHARPNESS, np.arange(len(chosen)) % _FOLDS
    risks = [
        [
            _risk(labels, chosen[folds == fold])
            for labels in _clusterings(looks, chosen[folds != fold], _COUNTS)
        ]
        for fold in range(_FOLDS)
    ]
    risk, count = min(zip(np.mean(risks, axis=0), _COUNTS, strict=True))
    bar = min(_MOST_RISK, 1 - _LUCK / np.sqrt(np.count_nonzero(chosen.sum(axis=1) > 1) + 1))
    return _clusterings(looks, chosen, [count])[0] if risk <= bar else np.zeros(len(vectors), np.int64)


def _clusterings(looks: Floats, chosen: Floats, counts: Sequence[int]) -> list[Ints]:
    itself = np.eye(len(looks))
    together = min_max(co_clicks(chosen, chosen) * (1 - itself))
    return spectral_clusters(looks + _TOGETHER * together + itself, counts)


def _risk(labels: Ints, chosen: Floats) -> float:
    """The share of co-clicks that are parted, plus the share that would be joined if they fell by chance."""
    others, is_joined, counts = 1 - np.eye(len(labels)), labels == labels[:, None], chosen.sum(axis=0)
    tied, by_chance = chosen.T @ chosen * others, np.outer(counts, counts) * others
    if not tied.any():
        return 1.0
    return float(1 - tied[is_joined].sum() / tied.sum() + by_chance[is_joined].sum() / by_chance.sum())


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
