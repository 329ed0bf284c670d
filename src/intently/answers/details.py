"""Looking pictures up by their ids."""

from collections.abc import Sequence

import numpy as np

from intently.answers.intent import Intent, inquiry_of
from intently.answers.pages import whys_of
from intently.answers.questions import Inquiries
from intently.core.arrays import Ints, best_first
from intently.core.errors import NotFoundError
from intently.core.limits import POOL_SIZE
from intently.core.query import VECTOR
from intently.core.results import Details, Hit
from intently.ranking.choosing import method_named
from intently.retrieval.copies import first_copies
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.hits import hits_of, own_hits
from intently.retrieval.scoring.field import best_among

_NEAREST = 50

Wanted = str | tuple[str, str | None]  # a picture's id, and perhaps the key under which it is meant


def hits_for(snapshot: Snapshot, wanted: Sequence[Wanted]) -> list[Hit]:
    return own_hits(snapshot, np.array([_candidate(snapshot, each) for each in wanted], np.int64))


def details_of(
    inquiries: Inquiries, wanted: Wanted, query: str | None, method: str, intent: Intent
) -> Details:
    inquiry = inquiry_of(inquiries, chosen := method_named(method), query, intent)
    search, snapshot, order = inquiry.search, inquiries.snapshot, inquiries.order(inquiry, chosen)
    own = np.array([_candidate(snapshot, wanted)])
    if not (hits := hits_of(search, own, order.of(own), None, whys_of(inquiry, own), order.outlines)):
        raise NotFoundError("the picture has just been removed")
    return Details(hits[0], tuple(own_hits(snapshot, _copies(snapshot, own))))


def _copies(snapshot: Snapshot, own: Ints) -> Ints:
    if not snapshot.has_picture[own]:
        return own[:0]
    is_other = snapshot.has_picture & (snapshot.candidates.pictures != snapshot.candidates.pictures[own])
    vector = snapshot.features(VECTOR, own)
    others = np.sort(best_among(snapshot.rough_products(vector[0]), is_other, POOL_SIZE))
    nearest: Ints = others[best_first(snapshot.cosines(vector, others), _NEAREST)]
    return nearest[np.flatnonzero(first_copies(snapshot, np.concatenate([own, nearest]), 1) == 0)]


def _candidate(snapshot: Snapshot, wanted: Wanted) -> int:
    """By way of its places, since a hit may show a picture that was read after this snapshot was made."""
    id, key = (wanted, None) if isinstance(wanted, str) else wanted
    places = snapshot.places_showing(id)
    if key:
        places = sorted({*places} & {*snapshot.places_with_keys([key]).get(key, ())})
    found = snapshot.candidates.of_place[places]
    if not (found >= 0).any():
        under = f" and the key {key!r}" if key else ""
        raise NotFoundError(f"no picture in this index has the id {id!r}{under}")
    return int(found[found >= 0].min())
