"""Attributes that are worth offering for a search."""

import numpy as np
from PIL.ImageColor import colormap

from intently.answers.intent import Intent, inquiry_of
from intently.answers.questions import Inquiries
from intently.ranking.by_attributes import whittle
from intently.ranking.by_attributes.comparing import usual_ones
from intently.ranking.by_attributes.describing import notable
from intently.ranking.choosing import method_named
from intently.ranking.parts.fitted import fitted

_ALWAYS = ("dark", "colourful")  # measured from pixels, so they work on any pictures
_TELLING_MATCHES = 200
_MOST_COLOURS = 2  # or they would crowd out all else


def offers(inquiries: Inquiries, query: str | None, intent: Intent, limit: int) -> list[str]:
    """Those trained from pairs, and then those in which the matches differ most."""
    inquiry = inquiry_of(inquiries, method_named("auto"), query, intent)
    pool, trained = inquiry.pool, inquiry.query.trained
    if not pool.has_picture.any():
        return []
    vectors = pool.vectors[usual_ones(pool, pool.prior.evidence)][:_TELLING_MATCHES]
    names, values = notable(vectors, trained, pool.collection)
    spreads = np.nan_to_num(values).std(axis=0)
    varied = [
        names[at].removeprefix("not ") for at in np.argsort(-spreads, kind="stable") if spreads[at] > 1e-3
    ]
    surplus = [name for name in varied if name.split()[-1] in colormap][_MOST_COLOURS:]
    kept = fitted(trained, whittle.NAME, pool.collection)
    offered = [
        *(kept["attributes"].tolist() if kept else []),
        *_ALWAYS,
        *sorted(varied, key=surplus.__contains__),
    ]
    return [*dict.fromkeys(offered)][: max(limit, 0)]
