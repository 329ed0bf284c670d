"""A page of results, and why each is there."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from intently.answers.intent import Intent, inquiry_of
from intently.answers.labelling import labels_for
from intently.answers.order import Order
from intently.answers.questions import Inquiries, Inquiry
from intently.core.arrays import Floats, Ints, sigmoid
from intently.core.errors import QueryError
from intently.core.query import VECTOR
from intently.core.results import Results, Why
from intently.ranking.by_attributes.describing import descriptions
from intently.ranking.choosing import method_named
from intently.ranking.parts.likeness import stacked
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.hits import hits_of, originals_of


@dataclass(frozen=True, slots=True)
class Paging:
    sort: str
    limit: int
    offset: int
    after: str | None  # the first page's id


def search(
    newest: Callable[[], Inquiries],
    query: str | None,
    method: str,
    intent: Intent,
    paging: Paging,
    explain: bool,
) -> Results:
    """If a writer takes some of the page's hits away meanwhile, it is made again from the next revision."""
    limit, offset = paging.limit, paging.offset
    if limit < 0 or offset < 0:
        raise QueryError("limit and offset cannot be negative")
    chosen, id = method_named(method), uuid.uuid4().hex
    while True:
        days, snapshot = (inquiries := newest()).facets.days(paging.sort), inquiries.snapshot
        inquiry = inquiry_of(inquiries, chosen, query, intent, paging.after or id)
        found = _page(inquiry, inquiries.order(inquiry, chosen), days, offset, limit, explain)
        has_lost_hits = not found.is_estimate and len(found) < min(limit, found.total - offset)
        if not (has_lost_hits and snapshot.store.moves_on_from(snapshot.revision)):
            return replace(found, query_id=id)


def _page(
    inquiry: Inquiry[Snapshot], order: Order, days: Floats | None, offset: int, limit: int, explain: bool
) -> Results:
    """`days` has a number for each place, by which the matches are sorted."""
    search = inquiry.search
    latest = None if days is None else search.snapshot.candidates.best(days * search.allowed_places)
    so_far, ranking = order.first(offset + limit, latest)
    shown, mark = so_far[offset:], partial(originals_of, search.snapshot, so_far, offset)
    originals = order.marks.get((offset, limit), mark) if days is None else mark()
    whys = whys_of(inquiry, shown) if explain and len(shown) else []
    return Results(
        hits=tuple(
            hits_of(search, shown, ranking[np.arange(offset, len(so_far))], originals, whys, order.outlines)
        ),
        total=order.total,
        matches=order.matches,
        is_estimate=order.is_estimate,
        pending=search.snapshot.store.catalogue.pending_count(),
        synonyms=search.text.synonyms,
        added_words=order.added_words,
        confidence=float(sigmoid(order.best_evidence)),
        # Statements lower the confidence, for which the words would be blamed.
        difficulty=None if inquiry.query.statements else search.outlook.difficulty,
        notes=order.notes,
        concept=inquiry.query.concept.name if inquiry.query.concept else None,
    )


def whys_of(inquiry: Inquiry[Snapshot], shown: Ints) -> list[Why]:
    search, like = inquiry.search, inquiry.query.like
    if not search.snapshot.has_picture.any():
        return [Why(words, (), None) for words in search.matched_words(shown)]
    labels = labels_for(inquiry, shown)
    vectors, is_read = search.features(VECTOR, shown), search.has_picture(shown)
    cosines = (vectors @ stacked(like).T).max(axis=1).clip(-1, 1).tolist() if like else None
    notable = descriptions(vectors, inquiry.query.trained, search)
    return [
        Why(
            words,
            labels[at],
            round(cosines[at], 3) if cosines else None,
            notable[at] if is_read[at] else (),
        )
        for at, words in enumerate(search.matched_words(shown))
    ]
