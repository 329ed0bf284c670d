"""A pool with its query's clicked pictures, as the published click methods read it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from intently.core.arrays import Floats, Ints, unit
from intently.core.pool import Pool, Ranking
from intently.core.query import PALETTE, VECTOR, Query
from intently.ranking.parts.features import FAMILY, scales
from intently.ranking.parts.likeness import by_look, rank_prior

WORDS = "words"
FAMILIES = (VECTOR, PALETTE, FAMILY, WORDS)

_MOST_CLICKED, _FEWEST_RESULTS = 200, 100


class ClickPool:
    """`shown` is the pool and the clicked candidates beyond it. `known` goes on with those that may not be
    shown, but that still tell of their look-alikes. Arrays and positions are those of `known`.
    """

    def __init__(self, query: Query, pool: Pool) -> None:
        assert query.clicks
        self.clicks, self._given = query.clicks, pool
        is_beyond = self.clicks.counts.corrected > 0
        pooled = self.clicks.positions(pool.candidates)
        is_beyond[pooled[pooled >= 0]] = False
        beyond = self.clicks.items[is_beyond]
        beyond = beyond[pool.collection.first_stage(beyond).order()]
        self.shown = pool.widened(beyond[pool.collection.allows(beyond)])
        self.known = self.shown.widened(beyond)
        self.counts, self.prior = self.clicks.of(self.known.candidates), rank_prior(self.known)

    @cached_property
    def clicked(self) -> Ints:
        """The most clicked that have a picture, the best first."""
        counts = self.counts.corrected * self.known.has_picture
        return np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CLICKED)]

    @cached_property
    def unclicked(self) -> Ints:
        """Those with a picture that nobody clicked, in first-stage order."""
        return np.flatnonzero(self.known.has_picture & (self.counts.corrected == 0))

    @cached_property
    def results(self) -> Ints:
        """The clicked, and then the other matches. The papers' lists are not padded with weak results."""
        count = max(int(self.known.prior.matches[self.unclicked].sum()), _FEWEST_RESULTS - len(self.clicked))
        return np.append(self.clicked, self.unclicked[:count])

    def features(self, family: str) -> Floats:
        if family == WORDS:
            words = self.known.words
            return unit(words.holds * words.rarities) if words.stems else np.zeros((len(self.known), 1))
        return self.known.features(family) * (scales(self.known) if family == FAMILY else 1)

    def ranking(self, scores: Floats, *notes: str) -> Ranking:
        ranking = by_look(self.shown, scores[: len(self.shown)])
        return replace(ranking, pool=self.shown.unless(self._given), notes=notes)

    def unchanged(self, cause: str) -> Ranking:
        return replace(self._given.prior, notes=(f"{cause}, so this is the order without clicks",))
