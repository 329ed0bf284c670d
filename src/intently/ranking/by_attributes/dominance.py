"""M22: search by the attributes that stand out, in order (Turakhia and Parikh, 2013)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from intently.core.arrays import unit
from intently.core.attributes import Statement
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.ranking.by_attributes.comparing import by_count, within_reach
from intently.ranking.by_attributes.standing import NAME, Attributes
from intently.ranking.method import TRAINED, Method, Need, Option


def rank(query: Query, pool: Pool, ordered: str = "yes") -> Ranking:
    said, collection = query.statements, pool.collection
    attributes = Attributes.known(query.trained, collection).including(
        [each.attribute for each in said], collection
    )
    aim = sum(each.sign * attributes.directions[attributes.names.index(each.attribute)] for each in said)
    return within_reach(pool, unit(np.asarray(aim)), partial(_ranked, attributes, said, ordered == "yes"))


def _ranked(attributes: Attributes, said: Sequence[Statement], ordered: bool, pool: Pool) -> Ranking:
    met = (attributes.log_odds(pool.vectors)[:, list(map(attributes.column, said))] >= 0).sum(axis=1)
    bars = [(each.attribute, each.sign, 0.0) for each in said]
    return by_count(pool, attributes.fits(pool.vectors, [said], ordered)[:, 0], met, said, bars)


METHOD = Method(
    NAME,
    "the attributes that stand out, in the order in which they are named",
    rank,
    (Need.ATTRIBUTE,),
    options={"ordered": Option.among("yes", "no")} | TRAINED,
)
