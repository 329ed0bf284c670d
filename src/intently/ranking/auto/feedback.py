"""Likeness to example pictures: by look, in the query's space, and by the words that go with the look."""

from collections.abc import Sequence

import numpy as np

from intently.core.arrays import Floats, Ints, evenly, unit
from intently.core.example import Example
from intently.core.limits import POOL_SIZE
from intently.core.pool import Pool
from intently.core.query import PALETTE
from intently.core.words import WordTable, stems_of
from intently.ranking.auto.space import Looks, Placed, QuerySpace, looks_of
from intently.ranking.parts.likeness import stacked

_CLOSEST, _COVERED, _CONTEXT = 10, 0.4, 100
_DIRECT_WEIGHT = 0.2
_WORDS_WEIGHT = 5.0
_WORDS_DAMPING = 0.15
_RARE_SHARE = 0.002
_RIDGE = 1.0


class Feedback:
    """What all clicks on one pool share. The space is fitted to its matches, or its top if they are few."""

    def __init__(self, pool: Pool, fewest: int) -> None:
        collection, read = pool.collection, np.flatnonzero(pool.has_picture)
        members = evenly(read[: max(int(pool.prior.matches[read].sum()), fewest)], POOL_SIZE)
        self._members, self._space = pool.candidates[members], QuerySpace(pool.once(looks_of)[members])
        self._words = WordTable(collection.texts(self._members))
        sample = collection.sample()
        self._elsewhere = WordTable(collection.texts(sample[~collection.first_stage(sample).matches]))
        self._by_look, self._by_colour = _Predictor(self._space.points), _Predictor(self._space.colours)

    def place(self, pool: Pool) -> None:
        pool.once(_placed, self._space)
        pool.words.holding(())

    def likeness(self, examples: Sequence[Example], pools: Sequence[Pool], nearest: Ints) -> Floats:
        """A row for each candidate of the pools, and a column for each example.

        `nearest` are the examples' look-alikes, nearest first, wherever the first stage put them.
        """
        space, vectors, collection = self._space, stacked(examples), pools[0].collection
        is_covered = np.isin(nearest[:_CLOSEST], self._members).sum() >= _COVERED * len(nearest[:_CLOSEST])
        if not is_covered:  # the space has no axis for a kind that its members lack
            space = QuerySpace(
                looks_of(Pool(collection, np.union1d(nearest, evenly(self._members, _CONTEXT))))
            )
        clicked = space.place(Looks.of(collection, vectors, stacked(examples, PALETTE)))
        overlaps = space.rows @ unit(clicked.read(space.rows)).T
        stems, weights = self._word_weights(examples)
        likeness = []
        for pool in pools:
            placed = pool.once(_placed, space) if is_covered else _placed(pool, space)
            looks = placed.read(overlaps) + _DIRECT_WEIGHT * (pool.vectors @ vectors.T)
            likeness.append(looks + _WORDS_WEIGHT * (pool.words.holding(stems) @ weights))
        return np.vstack(likeness)

    def _word_weights(self, examples: Sequence[Example]) -> tuple[list[str], Floats]:
        """The examples' words, and a column of their weights for each example.

        A word counts if it shows in the pictures, and is also used of other things: "black" and "women" more
        than a brand or a model's name.
        """
        own = [stems_of(example.text()) for example in examples]
        stems = sorted(set().union(*own))
        holds, elsewhere = self._words.holding(stems), self._elsewhere.holding(stems)
        shows = self._by_look.skill(holds) ** 2 * self._by_colour.skill(holds)
        use = (elsewhere.sum(axis=0) + holds.mean(axis=0)) / (len(elsewhere) + 1)
        has = np.array([[stem in each for each in own] for stem in stems], np.float32).reshape(-1, len(own))
        weights = (shows * np.sqrt(use + _RARE_SHARE))[:, None] * has
        return stems, weights / (weights.sum(axis=0) + _WORDS_DAMPING)


class _Predictor:
    """Ridge regression from points to anything known of them."""

    def __init__(self, points: Floats) -> None:
        self._points = points
        self._solver = np.linalg.solve(points.T @ points + _RIDGE * np.eye(points.shape[1]), points.T)
        self._leverage = np.vecdot(points, self._solver.T)[:, None]

    def skill(self, targets: Floats) -> Floats:
        """For each column, its correlation with predictions that leave each point out, or 0."""
        targets = targets - targets.mean(axis=0)
        guesses = (self._points @ (self._solver @ targets) - self._leverage * targets) / (1 - self._leverage)
        skill: Floats = np.vecdot(unit(guesses.T), unit(targets.T)).clip(0)
        return skill


def _placed(pool: Pool, space: QuerySpace) -> Placed:
    return space.place(pool.once(looks_of))
