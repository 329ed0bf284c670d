"""M10: weigh the kinds of feature by what sort of picture was clicked (Cui, Wen and Tang, 2008)."""

import numpy as np

from intently.core.arrays import Floats
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Example, Query
from intently.ranking.classic import FAMILY, scales
from intently.ranking.likeness import by_look, standardised
from intently.ranking.method import Method, Need, Option

# Each category's prompt, and the kind of feature that counts three times for it.
CATEGORIES = {
    "object": ("a photo of an object in its surroundings", VECTOR),
    "plain": ("a product on a plain white background", "shape"),
    "scene": ("a wide photo of a landscape or a street", "colour"),
    "portrait": ("a close-up portrait of a person's face", VECTOR),
    "people": ("a photo of a group of people", VECTOR),
}
CATEGORY = Option(f"one of {', '.join(CATEGORIES)}", str.lower, CATEGORIES.__contains__)

_FAVOUR = 3.0
_KINDS = {
    "colour": ("centre colours", "cell colours", "colour moments"),
    "edges": ("edge histogram", "edge orientation"),
    "texture": ("texture",),
    "shape": ("gradients", "hu moments"),
}


def rank(query: Query, pool: Pool, category: str | None = None) -> Ranking:
    return by_look(pool, scores(query, pool, category))


def scores(query: Query, pool: Pool, category: str | None) -> Floats:
    """For each candidate, its weighted likeness to the nearest example."""
    by_example = []
    for example in query.like:
        _, favoured = CATEGORIES[category or category_of(example, pool)]
        by_kind = {kind: standardised(pool, -each) for kind, each in _distances(example, pool).items()}
        by_example.append(np.sum(list(by_kind.values()), axis=0) + (_FAVOUR - 1) * by_kind[favoured])
    nearest: Floats = np.max(by_example, axis=0)
    return nearest


def category_of(example: Example, pool: Pool) -> str:
    vector = example.features(VECTOR)
    return max(CATEGORIES, key=lambda name: float(vector @ pool.collection.text_vector(CATEGORIES[name][0])))


def _distances(example: Example, pool: Pool) -> dict[str, Floats]:
    from intently.imaging.classic import CLASSIC_PARTS

    parts = np.repeat(list(CLASSIC_PARTS), list(CLASSIC_PARTS.values()))
    squares = ((pool.features(FAMILY) - example.features(FAMILY)) * scales(pool)) ** 2
    distances = {
        kind: np.sqrt(squares @ np.isin(parts, names).astype(np.float32)) for kind, names in _KINDS.items()
    }
    return distances | {VECTOR: np.linalg.norm(pool.vectors - example.features(VECTOR), axis=1)}


METHOD = Method(
    "intent-weights",
    "features weighted by the sort of picture",
    rank,
    (Need.EXAMPLE,),
    options={"category": CATEGORY},
)
