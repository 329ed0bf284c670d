"""M32: average linkage on signatures, cut at an adjustable distance (Satpute and Prasad, 2016)."""

import numpy as np

from intently.core.arrays import Floats, Ints, evenly
from intently.core.batches import batches
from intently.core.limits import POOL_SIZE
from intently.core.pool import Pool
from intently.core.query import Query
from intently.learning.clusters import linked, membership
from intently.ranking.groups import largest_first
from intently.ranking.method import Grouper, Need, Option
from intently.ranking.reference_classes import COMBINED
from intently.ranking.signatures import classifiers, of_examples


def group(query: Query, pool: Pool, members: Ints, cut: float = 1.0) -> list[Ints]:
    """With an example, the groups and their members are in order of distance to it."""
    learned = pool.once(classifiers, query.words, False)
    parts = (Pool(pool.collection, np.array(batch)) for batch in batches(members))
    signatures = np.vstack([learned.sign_pool(part)[COMBINED] for part in parts])
    sample = evenly(np.arange(len(members)), POOL_SIZE)
    sample_labels = linked(-_distances(signatures[sample], signatures[sample]), -cut)
    labels = _distances(signatures, membership(sample_labels) @ signatures[sample]).argmin(axis=1)
    labels[sample] = sample_labels
    groups = largest_first(np.arange(len(members)), labels)
    if query.like:
        distances = _distances(signatures, of_examples(query, learned)[COMBINED]).min(axis=1)
        groups = [each[np.argsort(distances[each], kind="stable")] for each in groups]
        groups.sort(key=lambda each: distances[each].mean())
    return [members[each] for each in groups]


def _distances(signatures: Floats, others: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(signatures, others, "cityblock")
    return distances


CUT = Option("a distance from 0.1 to 2", float, lambda cut: 0.1 <= cut <= 2)
GROUPER = Grouper(
    "agglomerative", "average linkage on the keyword's signatures", group, (Need.WORDS,), options={"cut": CUT}
)
