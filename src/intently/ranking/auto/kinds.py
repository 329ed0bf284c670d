"""Features in which pictures of one kind agree, by look and by words, so that they can share their clicks."""

import numpy as np

from intently.core.arrays import Floats, Ints, positions_among, unit
from intently.core.pool import Collection, Pool
from intently.core.words import WordTable
from intently.learning.subspace import principal_axes
from intently.ranking.auto.space import QuerySpace, looks_of

_AXES, _WORDS = 32, 24
_WORDS_WEIGHT = 0.5


def kinds_of(collection: Collection, candidates: Ints, space: QuerySpace, members: Ints) -> Floats:
    """A row for each candidate. `members` are those to which the space was fitted."""
    along = space.rows @ principal_axes(space.rows, _AXES)[0]
    at = positions_among(candidates, members)
    by_look = along[at]
    if (at < 0).any():
        by_look[at < 0] = space.place(looks_of(Pool(collection, candidates[at < 0]))).read(along)
    words = WordTable(collection.texts(candidates))
    stems, shares = words.dividing(_WORDS)
    by_words = (words.holding(stems) - shares) * (_WORDS_WEIGHT / (1 + shares @ (1 - shares))) ** 0.5
    return np.hstack(
        [unit(by_look) * collection.has_picture(candidates)[:, None], by_words], dtype=np.float32
    )
