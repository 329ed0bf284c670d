"""M32: average linkage on signatures, cut at an adjustable distance (Satpute and Prasad, 2016)."""

import numpy as np

from intently.core.arrays import Floats, Ints, evenly
from intently.core.batches import batches
from intently.core.limits import POOL_SIZE
from intently.core.pool import Pool
from intently.core.query import VECTOR, Query
from intently.learning.clusters import linked, membership
from intently.ranking.by_example.reference_classes import COMBINED
from intently.ranking.by_example.signatures import classifiers, of_examples
from intently.ranking.method import Grouper, Need, Option
from intently.ranking.parts.groups import largest_first


def group(query: Query, pool: Pool, members: Ints, cut: float = 1.0, opened: int = 3) -> list[Ints]:
    """With an example, the groups' centroids are compared with it, and only the nearest groups' members."""
    signatures, centroids, groups = pool.once(_clustered, query.words, tuple(members.tolist()), cut)
    if query.like:
        clicked = of_examples(query, pool, pool.once(classifiers, query.words, False, VECTOR))[COMBINED]
        groups = [
            groups[each] for each in np.argsort(_distances(centroids, clicked).min(axis=1), stable=True)
        ]
        near = [(each, _distances(signatures[each], clicked).min(axis=1)) for each in groups[:opened]]
        near.sort(key=lambda pair: pair[1].mean())
        groups[:opened] = [each[np.argsort(distances, stable=True)] for each, distances in near]
    return [members[each] for each in groups]


def _clustered(
    pool: Pool, words: str, members: tuple[int, ...], cut: float
) -> tuple[Floats, Floats, list[Ints]]:
    learned = pool.once(classifiers, words, False, VECTOR)
    parts = (Pool(pool.collection, np.array(batch)) for batch in batches(members))
    signatures = np.vstack([learned.sign_pool(part)[COMBINED] for part in parts])
    sample = evenly(np.arange(len(members)), POOL_SIZE)
    sample_labels = linked(-_distances(signatures[sample], signatures[sample]), -cut)
    labels = _distances(signatures, membership(sample_labels) @ signatures[sample]).argmin(axis=1)
    labels[sample] = sample_labels
    groups = largest_first(np.arange(len(members)), labels)
    return signatures, np.array([signatures[each].mean(axis=0) for each in groups]), groups


def _distances(signatures: Floats, others: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(signatures, others, "cityblock")
    return distances


CUT = Option("a distance from 0.1 to 2", float, lambda cut: 0.1 <= cut <= 2)
OPENED = Option("a whole number from 1 up", int, lambda opened: opened >= 1)
GROUPER = Grouper(
    "agglomerative",
    "average linkage on the keyword's signatures",
    group,
    (Need.WORDS,),
    options={"cut": CUT, "opened": OPENED},
)
