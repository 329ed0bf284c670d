"""Putting points into groups, which are numbered from 0."""

import numpy as np

from intently.core.arrays import Floats, Ints
from intently.learning.graphs import squared_distances
from intently.learning.threads import one_thread

_PRIOR_POINTS = 2  # a small group's own spread says little, so as many points are taken to have the usual one


def membership(labels: Ints) -> Floats:
    """A row for each group, which averages its points."""
    is_member = labels == np.arange(labels.max(initial=-1) + 1)[:, None]
    shares: Floats = (is_member / np.maximum(is_member.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    return shares


def linked(cosines: Floats, least: float) -> Ints:
    """Average linkage, for as long as some pair of groups is that alike.

    Groups that are each other's nearest can all merge at once, so a few rounds do.
    """
    # Noise breaks ties, which would otherwise let only one pair merge in each round.
    noise = np.random.default_rng(0).random(len(cosines), np.float32) * np.float32(1e-5)
    alike = cosines + np.abs(noise[:, None] - noise)
    labels, sizes = np.arange(len(cosines)), np.ones(len(cosines), np.float32)
    while len(alike) > 1:
        np.fill_diagonal(alike, -9)
        each, nearest = np.arange(len(alike)), alike.argmax(axis=1)
        keep = np.flatnonzero((nearest[nearest] == each) & (each < nearest) & (alike[each, nearest] >= least))
        if not len(keep):
            break
        drop = nearest[keep]
        share = (sizes[drop] / (sizes[keep] + sizes[drop]))[:, None]
        for side in (alike, alike.T):
            side[keep] += share * (side[drop] - side[keep])
        sizes[keep] += sizes[drop]
        each[drop] = keep
        left, renumbered = np.unique(each, return_inverse=True)
        alike, sizes, labels = alike.take(left, 0).take(left, 1), sizes[left], renumbered[labels]
    return labels


def merged(points: Floats, labels: Ints, least_contrast: float, least_spread: float, most: int) -> Ints:
    """Merge the groups with the lowest contrast, until all have enough and there are at most `most`.

    Contrast is the squared gap between two groups over the variance within them, times the smaller's size.
    """
    usual = float(points.var(axis=0).sum())
    sizes, means = np.bincount(labels).astype(np.float32), membership(labels) @ points
    scatter = np.bincount(labels, ((points - means[labels]) ** 2).sum(axis=1))
    while len(sizes) > 1:
        gaps = squared_distances(means, means)
        spreads = (scatter[:, None] + scatter + _PRIOR_POINTS * usual / 2) / (sizes[:, None] + sizes)
        contrast = gaps / np.maximum(spreads, least_spread) * np.minimum.outer(sizes, sizes)
        np.fill_diagonal(contrast, np.inf)
        keep, drop = sorted(divmod(int(contrast.argmin()), len(sizes)))
        if contrast[keep, drop] >= least_contrast and len(sizes) <= most:
            break
        share = sizes[drop] / (sizes[keep] + sizes[drop])
        scatter[keep] += scatter[drop] + gaps[keep, drop] * sizes[keep] * share
        means[keep] += share * (means[drop] - means[keep])
        sizes[keep] += sizes[drop]
        left = np.arange(len(sizes)) != drop
        sizes, means, scatter = sizes[left], means[left], scatter[left]
        labels = np.where(labels == drop, keep, labels - (labels > drop))
    return labels


def k_means(points: Floats, count: int, starts: int = 1) -> Ints:
    """Lloyd's algorithm from k-means++ seeds. There are no more groups than distinct points."""
    from sklearn.cluster import KMeans

    count = max(1, min(count, len(np.unique(points.round(4), axis=0))))
    with one_thread():
        labels = KMeans(count, n_init=starts, random_state=0).fit_predict(points)
    return np.unique(labels, return_inverse=True)[1]
