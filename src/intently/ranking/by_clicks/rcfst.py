"""M24: re-ranking by click-based similarity and typicality (Yang, Mei, Zhang, Liu and Satoh, 2016)."""

import numpy as np

from intently.core.arrays import Floats, Ints
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.learning.clusters import membership
from intently.learning.graphs import kernel
from intently.learning.metrics import gains_of, sparse_weights
from intently.learning.spectral import spectral_clusters
from intently.ranking.by_clicks.click_pool import FAMILIES, ClickPool
from intently.ranking.method import Method, Need
from intently.ranking.parts.likeness import min_max

_PICTURES, _TRIPLETS, _STRENGTH, _CLUSTERS = 300, 1000, 100.0, 10
_PRIOR, _NEIGHBOURS, _DENSITY = 0.3, 0.3, 0.3  # their shares in confidence, and in the two typicalities


def rank(query: Query, pool: Pool) -> Ranking:
    """Clusters by their typicality, and each one's members by theirs. Pictures past the first 300 follow."""
    clicks = ClickPool(query, pool)
    head = clicks.results[:_PICTURES]
    counts = clicks.counts.corrected[head]
    points, notes = learned_points(kernel_columns(clicks, head), counts)
    similarity = kernel(points)(points, points)
    [labels] = spectral_clusters(similarity, [_CLUSTERS])
    confidence = _PRIOR * clicks.prior[head] + (1 - _PRIOR) * min_max(np.log1p(counts))
    places = np.argsort(np.argsort(-cluster_typicality(similarity, labels, confidence), kind="stable"))
    scores = clicks.prior.copy()
    scores[head] = 2 * (_CLUSTERS - places[labels]) + local_typicality(similarity, labels, confidence)
    return clicks.ranking(scores, *notes)


def kernel_columns(clicks: ClickPool, head: Ints) -> Floats:
    """For each picture, its column of each family's kernel, end to end."""
    families = (clicks.features(family)[head] for family in FAMILIES)
    return np.hstack([kernel(points)(points, points) for points in families])


def learned_points(columns: Floats, counts: Floats) -> tuple[Floats, list[str]]:
    """Points whose distances are those of a diagonal metric on each kernel, and why not if it is unlearned.

    A kernel's diagonal is 1, so the trace that the paper minimises is the sum of the weights.
    """
    if np.count_nonzero(counts) < 2 or counts.all():
        return columns, [
            "learning takes two clicked pictures and an unclicked one, so distances are unlearned"
        ]
    weights = sparse_weights(gains_of(columns, triplets_of(counts)), _STRENGTH)
    if not weights.any():
        return columns, ["no feature brings the clicked pictures together, so distances are unlearned"]
    return columns[:, weights > 0] * np.sqrt(weights[weights > 0]), []


def triplets_of(counts: Floats) -> Ints:
    """Two clicked pictures, drawn by their clicks, and an unclicked one."""
    random, clicked = np.random.default_rng(0), np.flatnonzero(counts)
    # The two highest keys are a weighted draw without replacement (Efraimidis and Spirakis, 2006).
    keys = np.log(counts[clicked]) + random.gumbel(size=(_TRIPLETS, len(clicked)))
    pairs = clicked[np.argsort(-keys, axis=1)[:, :2]]
    return np.column_stack([pairs, random.choice(np.flatnonzero(counts == 0), _TRIPLETS)])


def cluster_typicality(similarity: Floats, labels: Ints, confidence: Floats) -> Floats:
    """The fixed point at which each cluster mixes its own confidence with its neighbours' typicality."""
    means = membership(labels)
    between = means @ similarity @ means.T
    np.fill_diagonal(between, 0)
    steps = between / np.maximum(between.sum(axis=1, keepdims=True), 1e-12)
    return np.linalg.solve(np.eye(len(steps)) - _NEIGHBOURS * steps, (1 - _NEIGHBOURS) * means @ confidence)


def local_typicality(similarity: Floats, labels: Ints, confidence: Floats) -> Floats:
    density = np.vecdot(membership(labels)[labels], similarity)
    return (1 - _DENSITY) * confidence + _DENSITY * min_max(density)


METHOD = Method("rcfst", "typical clusters first, by a similarity learned from clicks", rank, (Need.CLICKS,))
