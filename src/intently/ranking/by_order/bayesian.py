"""M15: keep the first order, and pull look-alikes together (Tian, Yang, Wang, Wu and Hua, 2011)."""

from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.learning.bayesian import FIDELITY, REGULARISERS, rescored
from intently.ranking.method import Method, Option
from intently.ranking.parts.features import FEATURES, unaided


def rank(
    query: Query, pool: Pool, regulariser: str = "local", fidelity: float = FIDELITY, features: str = VECTOR
) -> Ranking:
    return unaided(
        query, pool, features, lambda points: rescored(REGULARISERS[regulariser](points), fidelity)
    )


METHOD = Method(
    "bayesian",
    "the first order, with look-alikes pulled together",
    rank,
    options={
        "regulariser": Option.among(*REGULARISERS),
        "fidelity": Option("a number from 0.001 to 1000", float, lambda fidelity: 0.001 <= fidelity <= 1000),
    }
    | FEATURES,
)
