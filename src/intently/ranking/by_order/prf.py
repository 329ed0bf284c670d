"""M12: pseudo-relevance feedback, which takes the top for liked and the bottom for disliked.

After Yan, Hauptmann and Jin (2003).
"""

import numpy as np

from intently.core.arrays import Floats
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.learning.kernels import kernel_margins
from intently.ranking.method import Method
from intently.ranking.parts.features import FEATURES, unaided
from intently.ranking.parts.likeness import ends, falling, z_scores

_TOP, _BOTTOM = 10, 100


def rank(query: Query, pool: Pool, features: str = VECTOR) -> Ranking:
    return unaided(query, pool, features, scores)


def scores(points: Floats) -> Floats:
    top, bottom = ends(len(points), _TOP, _BOTTOM)
    balanced = np.repeat(top, round(len(bottom) / len(top)))
    taught = points[np.concatenate([balanced, bottom])]
    margins = kernel_margins(taught @ taught.T, np.arange(len(taught)) < len(balanced), points @ taught.T)
    return z_scores(margins) + z_scores(falling(len(points)))


METHOD = Method("prf", "an SVM of the top against the bottom, with the first order", rank, options=FEATURES)
