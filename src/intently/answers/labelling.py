"""The labels of shown pictures (M4), with the chances from whatever classifiers the index has learned."""

import numpy as np

from intently.answers.questions import Inquiry
from intently.core.arrays import Floats, Ints, sigmoid
from intently.core.batches import batches
from intently.core.concepts import Concept
from intently.core.limits import POOL_SIZE
from intently.core.pool import Pool
from intently.core.results import Label
from intently.ranking.by_example.reference_classes import COMBINED
from intently.ranking.by_example.signatures import learned_before
from intently.ranking.by_words.labels import labels_of
from intently.retrieval.corpora.snapshot import Snapshot


def labels_for(inquiry: Inquiry[Snapshot], shown: Ints) -> list[tuple[Label, ...]]:
    """The owner's concepts that a picture likely shows come first."""
    words, book = inquiry.query.words, inquiry.book
    keyword = words if words and learned_before(inquiry.search, words) else ""
    concepts = tuple(book.named(each.key) for each in book.owned()) if book else ()
    spread = dict(inquiry.pool.once(_of_top, keyword, concepts))
    for batch in batches((each for each in shown.tolist() if each not in spread), POOL_SIZE):
        spread |= _of_top(Pool(inquiry.search, np.array(batch)), keyword, concepts)
    return [
        (*taught, *(label for label in spread[each] if label.name not in {own.name for own in taught}))
        for each, taught in zip(shown.tolist(), inquiry.taught(shown), strict=True)
    ]


def _of_top(pool: Pool, keyword: str, concepts: tuple[Concept, ...]) -> dict[int, tuple[Label, ...]]:
    top = pool if len(pool) <= POOL_SIZE else Pool(pool.collection, pool.candidates[:POOL_SIZE])
    chances = {each.name: sigmoid(each.log_odds(top.vectors)) for each in concepts}
    # Many concepts that are each a little likely would crowd out the tags.
    classes = _reference_classes(top, keyword) | {
        name: each * (each >= 0.5) for name, each in chances.items()
    }
    return dict(zip(top.candidates.tolist(), labels_of(top, classes), strict=True))


def _reference_classes(pool: Pool, keyword: str) -> dict[str, Floats]:
    """By the word that each adds to the keyword. They tell only among its matches."""
    if not (keyword and (learned := learned_before(pool.collection, keyword))):
        return {}
    chances = learned.sign_pool(pool)[COMBINED] * pool.prior.matches[:, None]
    return {name.split()[0]: column for name, column in zip(learned.classes, chances.T, strict=True)}
