"""M10: weigh the kinds of feature by what sort of picture was clicked (Cui, Wen and Tang, 2008)."""

import numpy as np

from intently.core.arrays import Floats
from intently.core.example import Example
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.ranking.method import TRAINED, Method, Need, Option
from intently.ranking.parts.features import FAMILY, FEATURES, scales
from intently.ranking.parts.likeness import by_look, standardised

NAME = "intent-weights"

# Each category's prompt, and the kind of feature that counts three times for it.
CATEGORIES = {
    "object": ("a photo of an object in its surroundings", VECTOR),
    "plain": ("a product on a plain white background", "shape"),
    "scene": ("a wide photo of a landscape or a street", "colour"),
    "portrait": ("a close-up portrait of a person's face", VECTOR),
    "people": ("a photo of a group of people", VECTOR),
}
OPTIONS = {"category": Option.among(*CATEGORIES)} | FEATURES | TRAINED

_FAVOUR = 3.0
_KINDS = {
    "colour": ("centre colours", "cell colours", "colour moments"),
    "edges": ("edge histogram", "edge orientation"),
    "texture": ("texture",),
    "shape": ("gradients", "hu moments"),
}
KINDS = (*_KINDS, VECTOR)


def rank(query: Query, pool: Pool, category: str | None = None, features: str = VECTOR) -> Ranking:
    return by_look(pool, scores(query, pool, category, features))


def scores(query: Query, pool: Pool, category: str | None, features: str) -> Floats:
    """For each candidate, its weighted likeness to the nearest example."""
    trained = (query.trained and query.trained.get(NAME)) or {}
    by_example = []
    for example in query.like:
        chosen = category or category_of(example, pool)
        by_example.append(likenesses(example, pool, features) @ trained.get(chosen, untrained(chosen)))
    nearest: Floats = np.max(by_example, axis=0)
    return nearest


def untrained(category: str) -> Floats:
    return np.array([_FAVOUR if kind == CATEGORIES[category][1] else 1 for kind in KINDS])


def likenesses(example: Example, pool: Pool, features: str) -> Floats:
    """Z-scores with a column for each kind. With classic features alone, the vector's is 0."""
    distances = _distances(example, pool)
    distances[VECTOR] *= features == VECTOR
    return standardised(pool, -np.column_stack([distances[kind] for kind in KINDS]))


def category_of(example: Example, pool: Pool) -> str:
    vector = example.features(VECTOR)
    return max(CATEGORIES, key=lambda name: float(vector @ pool.collection.text_vector(CATEGORIES[name][0])))


def _distances(example: Example, pool: Pool) -> dict[str, Floats]:
    from intently.imaging.features.classic import CLASSIC_PARTS

    parts = np.repeat(list(CLASSIC_PARTS), list(CLASSIC_PARTS.values()))
    squares = ((pool.features(FAMILY) - example.features(FAMILY)) * scales(pool)) ** 2
    distances = {
        kind: np.sqrt(squares @ np.isin(parts, names).astype(np.float32)) for kind, names in _KINDS.items()
    }
    return distances | {VECTOR: np.linalg.norm(pool.vectors - example.features(VECTOR), axis=1)}


METHOD = Method(
    NAME,
    "features weighted by the sort of picture",
    rank,
    (Need.EXAMPLE,),
    options=OPTIONS,
)
