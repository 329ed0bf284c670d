"""Doing work ahead of the searches that need it."""

from collections.abc import Sequence

import numpy as np

from intently.answers.questions import Inquiries, Question
from intently.core.batches import batches
from intently.core.errors import QueryError
from intently.core.query import PALETTE
from intently.core.reports import OnProgress, Progress
from intently.ingest.passes.keypoints import list_words
from intently.ranking.auto import default
from intently.ranking.by_example.signatures import classifiers
from intently.ranking.choosing import method_named
from intently.retrieval.copies import sketch_ahead
from intently.retrieval.corpora.snapshot import Snapshot

_LOADED = 15_000


def prepare(
    inquiries: Inquiries, keywords: Sequence[str], progress: OnProgress
) -> dict[str, tuple[str, ...]]:
    classes = {}
    for done, keyword in enumerate(keywords):
        progress(Progress("Learning signatures", done, len(keywords)))
        inquiry = inquiries.open(Question(keyword), method_named("signatures"))
        if not inquiry.query.words:
            raise QueryError(f"{keyword!r} has no words to learn")
        has_pictures = inquiry.pool.has_picture.any()
        classes[keyword] = classifiers(inquiry.pool, inquiry.query.words).classes if has_pictures else ()
    return classes


def prepare_regions(snapshot: Snapshot, progress: OnProgress) -> int:
    pictures = np.unique(snapshot.candidates.pictures[snapshot.has_picture]).tolist()
    return list_words(snapshot.store, list(snapshot.store.catalogue.picture_ids(pictures).values()), progress)


def expect_clicks(inquiries: Inquiries, question: Question) -> None:
    inquiry = inquiries.open(question, default.METHOD)
    if inquiry.query.words:
        default.expect_clicks(inquiry.pool)


def load(snapshot: Snapshot) -> None:
    """Read what searches would otherwise read bit by bit, for as many pictures as are kept at hand."""
    for batch in map(np.array, batches(np.flatnonzero(snapshot.has_picture)[:_LOADED], 200)):
        snapshot.texts(batch)
        snapshot.features(PALETTE, batch)
        snapshot.shown_places(snapshot.candidates.places["row"][snapshot.candidates.own_places(batch)[0]])
        sketch_ahead(snapshot, batch)
