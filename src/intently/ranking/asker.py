"""The shape of an asker, which picks the pictures whose yes or no would tell most."""

from dataclasses import replace

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.concepts import SAME_VECTOR
from intently.core.limits import MAX_EXAMPLES
from intently.core.pool import Pool
from intently.core.query import VECTOR, Query
from intently.ranking.method import Named
from intently.ranking.parts.likeness import stacked


class Asker(Named[Ints]):
    """`run` is also given the positions in the pool that may be asked about, and how many to return."""

    def __call__(self, query: Query, pool: Pool, count: int, skipped: Mask | None = None) -> Ints:
        """Candidates, the most telling first. None has an answer yet, and no two have one picture."""
        self._require(self.needs, replace(query, concept=None))  # every asker reads a concept's answers
        if not pool.has_picture.any():
            return pool.candidates[:0]
        closed = np.vstack([answers_of(query, pool)[0], pool.vectors[[] if skipped is None else skipped]])
        is_open = pool.has_picture & ~(pool.vectors @ closed.T >= SAME_VECTOR).any(axis=1)
        firsts = {pool.vectors[at].tobytes(): at for at in np.flatnonzero(is_open)[::-1].tolist()}
        choices, count = np.array(sorted(firsts.values()), int), min(count, len(firsts))
        return pool.candidates[self.run(query, pool, choices, count) if count else choices[:0]]


def answers_of(query: Query, pool: Pool, family: str = VECTOR) -> tuple[Floats, Mask]:
    """The features of the pictures that have an answer, and which had a yes: a concept's, then the likes."""
    rows, answers = [pool.features(family)[:0]], [np.zeros(0, bool)]
    if query.concept and len(query.concept.answers):
        rows.append(query.concept.features(family))
        answers.append(query.concept.answers)
    if examples := query.like + query.unlike:
        rows.append(stacked(examples, family))
        answers.append(np.arange(len(examples)) < len(query.like))
    return np.vstack(rows), np.concatenate(answers)


def latest(is_yes: Mask) -> Ints:
    """The answers that the named methods learn from, which bounds their cost. Each kind lies together."""
    return np.concatenate([np.flatnonzero(is_yes == kind)[-MAX_EXAMPLES:] for kind in (True, False)])


def at_random(query: Query, pool: Pool, choices: Ints, count: int) -> Ints:
    """The same question gets the same pictures."""
    by_number = choices[np.argsort(pool.candidates[choices])]
    return np.random.default_rng(len(choices)).permutation(by_number)[:count]


ASKER = Asker("random", "any pictures, as a baseline", at_random)
