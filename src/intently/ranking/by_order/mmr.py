"""M34: maximal marginal relevance, which removes repetition (Carbonell and Goldstein, 1998)."""

from dataclasses import replace

import numpy as np

from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.ranking.auto import default
from intently.ranking.method import Method, Option
from intently.ranking.parts.likeness import in_order, min_max

_DEPTH = 200  # deeper, it would promote junk for being different


def rank(query: Query, pool: Pool, balance: float = 0.6) -> Ranking:
    base = default.rank(query, pool) if query.like or query.unlike else pool.prior
    ranked, order = base.pool or pool, base.order()
    top = order[: min(_DEPTH, int(base.matches.sum()) or _DEPTH)]
    relevance = min_max(base.scores[top])
    cosines = min_max(ranked.vectors[top] @ ranked.vectors[top].T)
    picks, repetition = [], np.zeros(len(top))
    for _ in top:
        picks.append(pick := int(np.argmax(balance * relevance - (1 - balance) * repetition)))
        repetition = np.maximum(repetition, cosines[pick])
        relevance[pick] = -1e9
    order[: len(top)] = top[picks]
    return replace(base, scores=in_order(base, order))


BALANCE = Option("a number above 0, up to 1", float, lambda balance: 0 < balance <= 1)
METHOD = Method("mmr", "auto's top 200, with repetition pushed down", rank, options={"balance": BALANCE})
