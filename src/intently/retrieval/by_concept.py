"""What a concept does to a first stage, as a filter or as an order."""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats
from intently.core.concepts import Concept, log_chance
from intently.core.pool import Ranking
from intently.retrieval.corpus import Corpus
from intently.retrieval.filters import Condition

_UNSEEN = -30.0  # the log-odds for a place whose picture has not been read
_TIES = 0.02


@dataclass(frozen=True, slots=True)
class ByConcept(Condition):
    """A filter with its concept as it is now, so that what is kept for it goes stale with the next answer."""

    concept: Concept


def odds_in(corpus: Corpus, concept: Concept) -> Floats:
    """Each candidate's log-odds."""
    if not corpus.has_picture.any():
        return np.full(len(corpus.candidates), _UNSEEN)
    by_slot = concept.log_odds(corpus.revision.vectors)
    return np.where(corpus.has_picture, by_slot[corpus.candidates.slots], _UNSEEN)


def with_concept(ranking: Ranking, odds: Floats, is_alone: bool) -> Ranking:
    """Alone, a concept decides what matches. Else it orders by the chance of both fitting and showing it."""
    if is_alone:
        return Ranking(odds, odds)
    both = log_chance(ranking.evidence) + log_chance(odds)
    return Ranking(both + _TIES * ranking.scores, ranking.evidence)
