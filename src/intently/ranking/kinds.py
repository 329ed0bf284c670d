"""Features in which pictures of one kind agree, by look and by words, so that they can share their clicks."""

import numpy as np

from intently.core.arrays import Floats, Ints, unit
from intently.core.pool import Pool
from intently.core.words import WordTable
from intently.learning.subspace import principal_axes
from intently.ranking.space import QuerySpace, looks_of

_AXES, _WORDS = 32, 24
_WORDS_WEIGHT = 0.5


def kinds_of(pool: Pool, space: QuerySpace, members: Ints) -> Floats:
    """A row for each candidate. `members` are the candidates to which the space was fitted."""
    along = space.rows @ principal_axes(space.rows, _AXES)[0]
    by_look = unit(space.place(looks_of(pool)).read(along)) * pool.has_picture[:, None]
    known = WordTable(pool.collection.texts(members))
    stems, shares = known.dividing(_WORDS)
    scale = _WORDS_WEIGHT / (1 + shares @ (1 - shares))
    return np.hstack([by_look, (pool.words.holding(stems) - shares) * scale**0.5], dtype=np.float32)
