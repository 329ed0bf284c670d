"""The pictures whose yes or no would tell most, about a search or about a concept."""

from collections.abc import Sequence

import numpy as np

from intently.answers.questions import Inquiries, Inquiry, Question
from intently.core.arrays import Ints, evenly, highest
from intently.core.errors import QueryError
from intently.core.limits import MAX_QUESTIONS, POOL_SIZE
from intently.core.pool import Pool
from intently.core.results import Hit
from intently.ranking.asker import Asker
from intently.ranking.auto import default
from intently.retrieval.corpora.by_concept import odds_in
from intently.retrieval.corpora.filters import Where
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.hits import hits_of


def questions_of(
    inquiries: Inquiries, question: Question, asker: Asker, skip: Sequence[str], limit: int
) -> list[Hit]:
    """`skip` has the ids of pictures that were asked about, but got no answer."""
    inquiry = inquiries.open(question, asker)
    skipped = inquiries.book.pictures_with([skip] if isinstance(skip, str) else list(skip))
    return _asked(inquiry, inquiry.pool, asker, list(skipped.values()), limit)


def questions_about(
    inquiries: Inquiries, name: str, where: Where | None, asker: Asker, limit: int
) -> list[Hit]:
    """In a large collection, among the pictures most in doubt and as many from all over."""
    answered = list(inquiries.book.given(inquiries.book.entry(name)))
    inquiry = inquiries.open(Question("", where=where, concept=name), default.METHOD)
    search, snapshot = inquiry.search, inquiries.snapshot
    chosen = search.eligible[snapshot.has_picture[search.eligible]]
    if len(chosen) > 2 * POOL_SIZE:
        chosen = chosen[~np.isin(snapshot.candidates.pictures[chosen], answered)]
        assert inquiry.query.concept
        doubtful = chosen[highest(-np.abs(odds_in(snapshot, inquiry.query.concept)[chosen]), POOL_SIZE)]
        chosen = np.union1d(doubtful, evenly(chosen, POOL_SIZE))
    return _asked(inquiry, Pool(search, chosen[search.first_stage(chosen).order()]), asker, answered, limit)


def _asked(inquiry: Inquiry[Snapshot], pool: Pool, asker: Asker, skipped: list[int], limit: int) -> list[Hit]:
    if not 0 <= limit <= MAX_QUESTIONS:
        raise QueryError(f"from 0 to {MAX_QUESTIONS} pictures are asked about at a time")
    search, candidates = inquiry.search, inquiry.search.snapshot.candidates
    chosen = asker(inquiry.query, pool, limit, np.isin(candidates.pictures[pool.candidates], skipped))
    alone: list[Ints] = list(chosen[:, None])  # since two may be photos of one product
    return [hit for each in alone for hit in hits_of(search, each, search.first_stage(each))]
