"""The labels of shown pictures (M4), with the chances from whatever classifiers the index has learned."""

import numpy as np

from intently.answers.questions import Inquiry
from intently.core.arrays import Floats, Ints
from intently.core.batches import batches
from intently.core.limits import POOL_SIZE
from intently.core.pool import Pool
from intently.core.results import Label
from intently.ranking.labels import labels_of
from intently.ranking.reference_classes import COMBINED
from intently.ranking.signatures import learned_before
from intently.retrieval.snapshot import Snapshot


def labels_for(inquiry: Inquiry[Snapshot], shown: Ints) -> list[tuple[Label, ...]]:
    words = inquiry.query.words
    keyword = words if words and learned_before(inquiry.search, words) else ""
    labels = dict(inquiry.pool.once(_of_top, keyword))
    for batch in batches((each for each in shown.tolist() if each not in labels), POOL_SIZE):
        labels |= _of_top(Pool(inquiry.search, np.array(batch)), keyword)
    return [labels[each] for each in shown.tolist()]


def _of_top(pool: Pool, keyword: str) -> dict[int, tuple[Label, ...]]:
    top = pool if len(pool) <= POOL_SIZE else Pool(pool.collection, pool.candidates[:POOL_SIZE])
    return dict(zip(top.candidates.tolist(), labels_of(top, _reference_classes(top, keyword)), strict=True))


def _reference_classes(pool: Pool, keyword: str) -> dict[str, Floats]:
    """By the word that each adds to the keyword. They tell only among its matches."""
    if not (keyword and (learned := learned_before(pool.collection, keyword))):
        return {}
    chances = learned.sign_pool(pool)[COMBINED] * pool.prior.matches[:, None]
    return {name.split()[0]: column for name, column in zip(learned.classes, chances.T, strict=True)}
