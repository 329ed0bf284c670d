"""The first stage of a caller's own results, whose order is the prior."""

import numpy as np

from intently.core.arrays import Ints, sigmoid
from intently.core.pool import Ranking
from intently.core.query import Stage
from intently.retrieval.corpora.shortlist import Shortlist
from intently.retrieval.search import Search

_HEAD = 3  # the odds of relevance fall as one over the rank, but not at once
_LISTED = 1.0  # the log-odds of a match that being another engine's result is worth
_BENEFIT_OF_DOUBT = 2.0


class SecondOpinion(Search[Shortlist]):
    """Adds our evidence to the caller's where we can judge the whole query, and else only objects.

    We can judge what the texts hold, and everyday words. Of "levi shirts" with bare pictures, the engine
    knows a brand that the model cannot see, so its order stands except where the model sees no shirt.
    """

    def _first_stage(self, candidates: Ints) -> Ranking:
        own, prior = super()._first_stage(candidates), -np.log1p(self.snapshot.positions[candidates] / _HEAD)
        if self.request.stage is Stage.LISTING:
            return Ranking(prior, own.evidence)
        if self.request.stage is not Stage.HYBRID:
            return own
        words, known = self.request.parsed.words.lower(), self.vocabulary
        is_written = self.text.at(np.flatnonzero(self.text.is_held)).is_complete.any()
        if is_written or known.kinds_of(words) is not None or words in known.qualities:
            return Ranking(own.scores + prior, own.evidence + _LISTED)
        objection = sigmoid(self.outlook.answerable) * np.minimum(own.scores, 0)
        return Ranking(objection + prior, objection + _BENEFIT_OF_DOUBT)
