"""From a re-ranked pool to a page of hits."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from intently.core.arrays import Ints
from intently.core.pool import Ranking
from intently.core.results import UNREAD_ID_PREFIX, Hit, Place, Results
from intently.retrieval.copies import NO_COPY, first_copies
from intently.retrieval.search import Search
from intently.retrieval.snapshot import Snapshot
from intently.store.records import StoredPlace
from intently.store.store import Store


def page(search: Search, pooled: Ints, reranked: Ranking, offset: int, limit: int) -> Results:
    """Cut a page from one fixed order: the pool as re-ranked, and then the rest as the first stage had it."""
    ranking = _continued(search.ranking, pooled, reranked)
    groups = search.snapshot.candidates.groups[search.eligible]
    order = pooled[reranked.order()]
    if len(np.unique(groups[order])) < offset + limit and len(order) < len(groups):
        everything = search.ranking.order()
        order = np.concatenate([order, everything[len(pooled) :]])
    firsts = np.sort(np.unique(groups[order], return_index=True)[1])
    so_far = order[firsts[: offset + limit]]
    return Results(
        hits=tuple(hits_of(search, search.eligible[so_far], ranking[so_far], offset)),
        total=int(np.count_nonzero(np.bincount(groups))),
        matches=int(np.count_nonzero(np.bincount(groups[ranking.matches]))),
        pending=search.snapshot.store.catalogue.pending_count(),
        synonyms=search.text.synonyms,
    )


def grouped_hits(snapshot: Snapshot, groups: list[Ints]) -> list[tuple[Hit, ...]]:
    """Hits for groups of copies. Each has its own picture's places, and not those of its key's others."""
    candidates, store = snapshot.candidates, snapshot.store
    members = np.concatenate([np.zeros(0, np.int64), *groups])
    at, owners = candidates.places_of(candidates.groups[members])
    rows = candidates.places["row"][at]
    stored, found = store.catalogue.places(rows), defaultdict(list)
    for row, owner in zip(rows.tolist(), owners.tolist(), strict=True):
        if row in stored:  # or it was removed a moment ago
            found[owner].append(stored[row])
    listed = ([_hit(store, found[each]) for each in group.tolist() if found[each]] for group in groups)
    return [(best, *(replace(hit, copy_of=best.id) for hit in rest)) for best, *rest in filter(None, listed)]


def _continued(first_stage: Ranking, pooled: Ints, reranked: Ranking) -> Ranking:
    """Put the rest below the pool. Matches go on past the pool only if they fill it."""
    scores, pool_scores = first_stage.falling_scores(), reranked.falling_scores()
    matches = first_stage.matches & reranked.matches.all()
    if len(pooled):
        scores += pool_scores.min() - scores[pooled].min()
        scores = np.minimum(scores, pool_scores.min())
    scores[pooled], matches[pooled] = pool_scores, reranked.matches
    return Ranking(scores, matches)


def hits_of(search: Search, ordered: Ints, ranking: Ranking, offset: int = 0) -> list[Hit]:
    """The hits for candidates of distinct groups, from `offset` on."""
    candidates, store = search.snapshot.candidates, search.snapshot.store
    shown, ranking = ordered[offset:], ranking[np.arange(offset, len(ordered))]
    firsts = first_copies(search.snapshot, ordered, offset)
    originals = np.where(firsts == NO_COPY, 0, candidates.pictures[ordered[firsts]]).tolist()
    ids = store.catalogue.picture_ids(set(originals))
    at, owners = candidates.places_of(candidates.groups[shown])
    table = candidates.places[at]
    # The best place is one of the picture that is shown, within the filters, with the best text.
    best_first = np.lexsort(
        (~table["has_cells"], -search.text.scores[at], ~search.allowed_places[at], ~np.isin(owners, shown))
    )
    stored = store.catalogue.places(table["row"])
    by_group = defaultdict(list)
    for row, group in zip(
        table["row"][best_first].tolist(), candidates.groups[owners[best_first]].tolist(), strict=True
    ):
        if row in stored:  # or it was removed a moment ago
            by_group[group].append(stored[row])

    verdicts = zip(
        candidates.groups[shown].tolist(),
        ranking.scores.tolist(),
        ranking.matches.tolist(),
        originals,
        strict=True,
    )
    return [
        _hit(store, by_group[group], score, is_match, ids.get(original))
        for group, score, is_match, original in verdicts
        if by_group[group]
    ]


def _hit(
    store: Store,
    found: list[StoredPlace],
    score: float = 0.0,
    is_match: bool = True,
    copy_of: str | None = None,
) -> Hit:
    picture, places = found[0].picture, _places(found)
    record = next((place for place in places if place.fields), places[0])
    return Hit(
        id=picture.id if picture else f"{UNREAD_ID_PREFIX}{found[0].row}",
        location=places[0].location,
        score=score,
        is_match=is_match,
        key=record.key,
        caption=record.caption,
        fields=record.fields,
        link=record.link,
        date=record.date,
        width=picture.width if picture else None,
        height=picture.height if picture else None,
        preview=store.previews.path(picture.id) if picture else None,
        places=places,
        copy_of=copy_of,
    )


def _places(stored: list[StoredPlace]) -> tuple[Place, ...]:
    places = []
    for each in stored:
        said = each.description
        day = (each.picture and each.picture.taken) or said.modified
        date = "/".join(dict.fromkeys(said.date)) if said.date else day
        caption = "; ".join(said.texts.get("caption", ()))
        place = Place(each.location, each.source, said.key, caption, said.fields, said.link, date or None)
        places.append(place)
    return tuple(places)
