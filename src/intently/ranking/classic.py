"""M5: look-alikes by colour, edges, texture and shape, with no neural model."""

import numpy as np

from intently.core.pool import Pool, Ranking
from intently.core.query import Query, Stage
from intently.ranking.likeness import by_look, stacked
from intently.ranking.method import Method, Need

FAMILY = "classic"

# Without words, a match lies within half the root-mean-square distance between two pictures.
_MATCHING_SHARE = 0.5


def rank(query: Query, pool: Pool) -> Ranking:
    from intently.imaging.classic import CLASSIC_PARTS

    lengths = list(CLASSIC_PARTS.values())
    spread = pool.collection.spread(FAMILY)
    # A dimension that does not vary tells nothing, and each part counts the same however long it is.
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 1e-4), 0) / np.sqrt(np.repeat(lengths, lengths))
    scale = scale.astype(np.float32)
    features = pool.features(FAMILY) * scale
    distances = np.min(
        [np.linalg.norm(features - each, axis=1) for each in stacked(query.like, FAMILY) * scale], axis=0
    )
    is_near = pool.has_picture & (distances <= _MATCHING_SHARE * np.sqrt(2 * len(lengths)))
    return by_look(pool, -distances, None if query.words else is_near)


def stage(query: Query) -> Stage:
    return Stage.HYBRID if query.words else Stage.EVERYTHING


METHOD = Method("classic", "Euclidean distance on hand-made features", rank, (Need.EXAMPLE,), stage)
