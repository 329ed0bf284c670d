"""Attributes that are worth offering for a search."""

import numpy as np

from intently.answers.questions import Inquiry
from intently.core.arrays import best_first
from intently.ranking import whittle
from intently.ranking.comparing import usual_ones
from intently.ranking.standing import Attributes
from intently.retrieval.snapshot import Snapshot

_ALWAYS = ("dark", "colourful")  # measured from pixels, so they work on any pictures
_TELLING_MATCHES = 200


def offers(inquiry: Inquiry[Snapshot], limit: int) -> list[str]:
    """Those trained from pairs, and then those in which the matches differ most."""
    pool, trained = inquiry.pool, inquiry.query.trained
    if not pool.has_picture.any():
        return []
    known, taught = Attributes.known(trained, pool.collection), trained and trained.get(whittle.NAME)
    vectors = pool.vectors[usual_ones(pool, pool.prior.evidence)][:_TELLING_MATCHES]
    # A quality that none of them has varies too, but means nothing.
    spreads = np.maximum(known.log_odds(vectors)[:, : len(known.names)], 0).std(axis=0)
    varied = [known.names[at] for at in best_first(spreads, limit)] if known.names and limit > 0 else []
    return [*dict.fromkeys([*(taught["attributes"].tolist() if taught else []), *_ALWAYS, *varied])][
        : max(limit, 0)
    ]
