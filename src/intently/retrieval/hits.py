"""From candidates to hits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from intently.core.arrays import Ints, sigmoid
from intently.core.limits import POOL_SIZE
from intently.core.pool import Ranking
from intently.core.region import Points
from intently.core.results import UNREAD_ID_PREFIX, Hit, Why
from intently.retrieval.copies import NO_COPY, first_copies
from intently.retrieval.corpora.snapshot import Shown, Snapshot
from intently.retrieval.search import Search
from intently.store.catalogue.records import Picture
from intently.store.store import Store


def hits_of(
    search: Search[Snapshot],
    shown: Ints,
    ranking: Ranking,
    originals: Ints | None = None,
    whys: Sequence[Why | None] = (),
    outlines: Mapping[int, Points] | None = None,
) -> list[Hit]:
    """The hits for candidates of distinct groups. `originals` are the pictures that they copy, or 0."""
    candidates, store = search.snapshot.candidates, search.snapshot.store
    at, owners = candidates.places_of(candidates.groups[shown])
    rows = candidates.places["row"][at]
    # The best place is one of the picture that is shown, within the filters, with the best text.
    best_first = np.lexsort(
        (
            ~candidates.places["has_cells"][at],
            -search.text.at(at).scores,
            ~search.allowed_places[at],
            ~np.isin(owners, shown),
        )
    )
    stored = search.snapshot.shown_places(rows)
    by_group = defaultdict(list)
    for row, group in zip(
        rows[best_first].tolist(), candidates.groups[owners[best_first]].tolist(), strict=True
    ):
        if row in stored:  # or it was removed a moment ago
            by_group[group].append(stored[row])

    copied = [0] * len(shown) if originals is None else originals.tolist()
    ids = store.catalogue.picture_ids(set(copied))
    # Rounding must not carry a weak result up to one half.
    confidences = np.minimum(sigmoid(ranking.evidence), np.where(ranking.matches, 1, 0.499))
    verdicts = zip(
        ranking.scores.tolist(),
        confidences.tolist(),
        map(ids.get, copied),
        whys or [None] * len(shown),
        map((outlines or {}).get, shown.tolist()),
        strict=True,
    )
    return [
        _hit(store, by_group[group], *verdict)
        for group, verdict in zip(candidates.groups[shown].tolist(), verdicts, strict=True)
        if by_group[group]
    ]


def originals_of(snapshot: Snapshot, ordered: Ints, offset: int = 0) -> Ints:
    """For each candidate from `offset` on, the picture above it that it copies, or 0.

    Each is compared with all above it, so only the first results are marked.
    """
    originals, first = np.zeros(len(ordered), np.int64), ordered[:POOL_SIZE]
    if offset < len(first):
        firsts = first_copies(snapshot, first, offset)
        originals[offset : len(first)] = np.where(
            firsts == NO_COPY, 0, snapshot.candidates.pictures[first[firsts]]
        )
    return originals[offset:]


def own_hits(snapshot: Snapshot, chosen: Ints) -> list[Hit]:
    """Hits outside any search. Each has its own picture's places, and not those of its key's others."""
    hits = _own_hits(snapshot, chosen)
    return [hits[each] for each in chosen.tolist() if each in hits]


def grouped_hits(snapshot: Snapshot, groups: list[Ints]) -> list[tuple[Hit, ...]]:
    """The same for groups of copies."""
    hits = _own_hits(snapshot, np.concatenate([np.zeros(0, np.int64), *groups]))
    listed = ([hits[each] for each in group.tolist() if each in hits] for group in groups)
    return [(best, *(replace(hit, copy_of=best.id) for hit in rest)) for best, *rest in filter(None, listed)]


def _own_hits(snapshot: Snapshot, chosen: Ints) -> dict[int, Hit]:
    at, owners = snapshot.candidates.own_places(chosen)
    rows = snapshot.candidates.places["row"][at]
    stored, found = snapshot.shown_places(rows), defaultdict(list)
    for row, owner in zip(rows.tolist(), owners.tolist(), strict=True):
        if row in stored:  # or it was removed a moment ago
            found[owner].append(stored[row])
    return {owner: _hit(snapshot.store, places) for owner, places in found.items()}


def _hit(
    store: Store,
    found: list[Shown],
    score: float = 0.0,
    confidence: float = 1.0,
    copy_of: str | None = None,
    why: Why | None = None,
    outline: Points | None = None,
) -> Hit:
    picture, places = found[0].picture, tuple(each.place for each in found)
    record = next((place for place in places if place.fields), places[0])
    return Hit(
        id=picture.id if picture else f"{UNREAD_ID_PREFIX}{found[0].row}",
        location=places[0].location,
        score=score,
        is_match=confidence >= 0.5,
        key=record.key,
        caption=record.caption,
        fields=dict(record.fields),
        link=record.link,
        date=record.date,
        width=picture.width if picture else None,
        height=picture.height if picture else None,
        preview=store.previews.path(picture.id) if picture else None,
        places=places,
        confidence=confidence,
        copy_of=copy_of,
        why=why,
        region=_in_pixels(outline, picture) if picture and outline is not None else None,
    )


def _in_pixels(outline: Points, picture: Picture) -> tuple[tuple[float, float], ...]:
    return tuple(
        (round(at.real * picture.width, 1), round(at.imag * picture.height, 1)) for at in outline.tolist()
    )
