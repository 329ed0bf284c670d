"""M22's description: the attributes that stand out in a picture."""

import numpy as np

from intently.core.arrays import Floats
from intently.core.pool import Collection
from intently.core.trained import Trained
from intently.ranking.by_attributes.standing import Attributes

_DESCRIBED = 3
# Untrained, a quality must be unusual in the collection, and fit the picture better than most qualities do.
_UNUSUAL, _FITTING = 0.75, 2.5


def notable(vectors: Floats, trained: Trained | None, collection: Collection) -> tuple[list[str], Floats]:
    """Names, and a column for each with its dominance, or NaN where it is not worth naming."""
    known = Attributes.known(trained, collection)
    log_odds = known.log_odds(vectors)
    if known.weights is not None:  # only votes can tell that an absence stands out
        names = [*known.names, *(f"not {each}" for each in known.names)]
        return names, np.where(log_odds > 0, known.dominance(log_odds), np.nan)
    scores = log_odds[:, : len(known.names)]
    is_notable = (scores > _UNUSUAL) & (collection.vocabulary.leanings(vectors) > _FITTING)
    return known.names, np.where(is_notable, scores, np.nan)


def descriptions(vectors: Floats, trained: Trained | None, collection: Collection) -> list[tuple[str, ...]]:
    names, values = notable(vectors, trained, collection)
    return [_varied([names[at] for at in np.argsort(-row) if not np.isnan(row[at])]) for row in values]


def _varied(names: list[str]) -> tuple[str, ...]:
    """After "dark blue", "blue" says nothing."""
    chosen: list[str] = []
    for name in names:
        if not any(f" {name}".endswith(f" {each}") or each.endswith(f" {name}") for each in chosen):
            chosen.append(name)
    return tuple(chosen[:_DESCRIBED])
