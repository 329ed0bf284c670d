"""What a concept does to a first stage, as a filter or as an order."""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats
from intently.core.concepts import Concept, log_chance
from intently.core.pool import Ranking
from intently.retrieval.corpora.corpus import Corpus
from intently.retrieval.corpora.filters import Condition

_UNSEEN = -30.0  # the log-odds for a place whose picture has not been read
_TIES = 0.02


@dataclass(frozen=True, slots=True)
class ByConcept(Condition):
    """A filter with its concept as it is now, so that what is kept for it goes stale with the next answer."""

    concept: Concept


def odds_in(corpus: Corpus, concept: Concept) -> Floats:
    """Each candidate's log-odds."""

    def measure() -> Floats:
        odds = corpus.of_vectors(concept.log_odds, np.arange(len(corpus.candidates)))
        return np.where(corpus.has_picture, odds, _UNSEEN)

    return corpus.odds.get(concept.version, measure)


def rough_with_concept(hopes: Floats, odds: Floats, is_alone: bool) -> Floats:
    """About the order that `with_concept` gives, without its logarithms."""
    return odds if is_alone else np.minimum(hopes, 0) + np.minimum(odds, 0) + _TIES * hopes


def with_concept(ranking: Ranking, odds: Floats, is_alone: bool) -> Ranking:
    """Alone, a concept decides what matches. Else it orders by the chance of both fitting and showing it."""
    if is_alone:
        return Ranking(odds, odds)
    both = log_chance(ranking.evidence) + log_chance(odds)
    return Ranking(both + _TIES * ranking.scores, ranking.evidence)
