"""M31: groups by k-means, as many as give the best silhouette."""

import numpy as np

from intently.core.arrays import Floats, Ints, evenly
from intently.core.batches import batches
from intently.core.limits import POOL_SIZE
from intently.core.pool import Pool
from intently.core.query import VECTOR, Query
from intently.learning.clusters import k_means, membership
from intently.learning.graphs import squared_distances
from intently.learning.subspace import principal_axes
from intently.ranking.method import Grouper, Option
from intently.ranking.parts.groups import largest_first

_COUNTS, _STARTS, _AXES = range(2, 11), 5, 64


def group(query: Query, pool: Pool, members: Ints, groups: int | None = None) -> list[Ints]:
    vectors = pool.collection.features(VECTOR, evenly(members, POOL_SIZE))
    points = vectors @ principal_axes(vectors - vectors.mean(axis=0), _AXES)[0]
    centres = membership(k_means(points, groups, _STARTS) if groups else _clearest(points)) @ vectors
    labels = np.concatenate(
        [
            squared_distances(pool.collection.features(VECTOR, np.array(batch)), centres).argmin(axis=1)
            for batch in batches(members)
        ]
    )
    return largest_first(members, labels)


def _clearest(vectors: Floats) -> Ints:
    from sklearn.metrics import pairwise_distances, silhouette_score

    distances = pairwise_distances(vectors)
    options = [k_means(vectors, count, _STARTS) for count in _COUNTS if count < len(vectors)]
    return max(
        (labels for labels in options if labels.any()),
        key=lambda labels: silhouette_score(distances, labels, metric="precomputed"),
        default=np.zeros(len(vectors), np.int64),
    )


GROUPS = Option("a whole number from 1 to 100", int, lambda groups: 1 <= groups <= 100)
GROUPER = Grouper("kmeans", "k-means on the vectors, with 2 to 10 groups", group, options={"groups": GROUPS})
