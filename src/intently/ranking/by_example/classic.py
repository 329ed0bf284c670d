"""M5: look-alikes by colour, edges, texture and shape, with no neural model."""

import numpy as np

from intently.core.pool import Pool, Ranking, by_rule
from intently.core.query import Query, Stage
from intently.ranking.method import Method, Need
from intently.ranking.parts.features import FAMILY, scales
from intently.ranking.parts.likeness import by_look, stacked

# Without words, a match lies within half the root-mean-square distance between two pictures.
_MATCHING_SHARE = 0.5


def rank(query: Query, pool: Pool) -> Ranking:
    from intently.imaging.features.classic import CLASSIC_PARTS

    scale = scales(pool)
    features = pool.features(FAMILY) * scale
    distances = np.min(
        [np.linalg.norm(features - each, axis=1) for each in stacked(query.like, FAMILY) * scale], axis=0
    )
    is_near = pool.has_picture & (distances <= _MATCHING_SHARE * np.sqrt(2 * len(CLASSIC_PARTS)))
    return by_look(pool, -distances, None if query.words else by_rule(is_near))


def stage(query: Query) -> Stage:
    return Stage.HYBRID if query.words else Stage.EVERYTHING


METHOD = Method("classic", "Euclidean distance on hand-made features", rank, (Need.EXAMPLE,), stage)
