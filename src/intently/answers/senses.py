"""A query's senses, and narrowing a search to those that were chosen."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from intently.answers.questions import Inquiries, Inquiry, Question
from intently.core.arrays import Ints
from intently.core.errors import QueryError
from intently.core.example import Example
from intently.core.limits import MAX_EXAMPLES
from intently.core.pool import Pool
from intently.core.query import Query
from intently.core.results import UNREAD_ID_PREFIX, Hit, PicturedList, Sense
from intently.ranking.choosing import grouper_named, is_grouper
from intently.ranking.grouping.naming import names_of
from intently.ranking.method import Grouper, Method, Need
from intently.ranking.parts.groups import cover_of
from intently.retrieval.corpora.choice import Choice
from intently.retrieval.corpora.corpus import Corpus
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.evidence.examples import Stored
from intently.retrieval.hits import hits_of, originals_of

Chosen = Sense[Hit] | str

_ID_CHARS = 16


def senses_of(inquiry: Inquiry[Snapshot], grouper: Grouper, limit: int | None) -> list[Sense[Hit]]:
    search, senses = inquiry.search, []
    for group, name in zip(*named_groups(inquiry, grouper), strict=True):
        members, cover = group[:limit], np.array([cover_of(group, search)])
        hits = hits_of(search, members, search.first_stage(members), originals_of(search.snapshot, members))
        own = search.matching.part(group)
        for hit in hits_of(search, cover, search.first_stage(cover)):  # unless it was removed a moment ago
            senses.append(
                Sense(
                    sense_id(grouper, hit.id), name, inquiry.text, own.size, hit, tuple(hits), own.is_estimate
                )
            )
    return PicturedList(senses if search.is_whole else sorted(senses, key=lambda sense: -sense.size))


def sense_id(grouper: Grouper, cover: str) -> str:
    return f"{grouper.name}@{cover[:_ID_CHARS]}"


def inquire(
    inquiries: Inquiries, question: Question, method: Method, senses: Chosen | Sequence[Chosen] | None
) -> Inquiry[Snapshot]:
    """Open a question. If senses are chosen, only their members match: the others become weak results."""
    chosen = list(senses) if isinstance(senses, list | tuple | set) else [] if senses is None else [senses]
    words = question.text or next((each.query for each in chosen if isinstance(each, Sense)), "")
    inquiry = inquiries.open(replace(question, text=words), method)
    if not chosen:
        return inquiry
    if len(chosen) > MAX_EXAMPLES:
        raise QueryError(f"a search takes at most {MAX_EXAMPLES} senses")
    groups, partitions = zip(*(_members(inquiries, inquiry, each) for each in chosen), strict=True)
    members = frozenset(np.concatenate(groups).tolist())
    others = frozenset(np.concatenate([*chain(*partitions)]).tolist()) - members
    covers = inquiry.search.snapshot.candidates.pictures[
        [cover_of(group, inquiry.search) for group in groups]
    ]
    ticked: list[Example] = [Stored(inquiries.snapshot, picture) for picture in covers.tolist() if picture]
    inquiry = inquiries.vary(inquiry, only=Choice(members, others))
    return replace(inquiry, query=replace(inquiry.query, ticked=tuple(ticked)))


def _members(inquiries: Inquiries, inquiry: Inquiry[Snapshot], chosen: object) -> tuple[Ints, list[Ints]]:
    """With all senses' members. It looks within the filters first, as the searcher will have seen those."""
    if not isinstance(chosen, Sense | str):
        raise QueryError(f"a sense is a Sense, its id or its name, not {type(chosen).__name__}")
    text = chosen.id if isinstance(chosen, Sense) else chosen
    method, _, cover = text.rpartition("@")
    is_id, words = is_grouper(method.partition(":")[0]), inquiry.query.words
    grouper, snapshot, names = grouper_named(method if is_id else "auto"), inquiries.snapshot, list[str]()
    picture = snapshot.store.catalogue.find_picture(cover) if not cover.startswith(UNREAD_ID_PREFIX) else 0
    holding, stage = [], grouper.stage(inquiry.query)
    for conditions in dict.fromkeys([inquiry.search.request.conditions, ()]):
        pool = inquiries.vary(inquiry, conditions=conditions, stage=stage, concept=None).pool
        groups = _groups(Query(words, clicks=inquiry.query.clicks), pool, grouper)
        if is_id:
            found = [group for group in groups if (snapshot.candidates.pictures[group] == picture).any()]
            holding += [(group, groups) for group in found]
            found = [
                each
                for each in found
                if snapshot.candidates.pictures[cover_of(each, pool.collection)] == picture
            ]
        else:
            names += (own := pool.once(_named, grouper.name, words))
            found = [
                group
                for group, name in zip(groups, own, strict=True)
                if name.casefold() == text.strip().casefold()
            ]
        if found:
            return found[0], groups
    if holding:  # the collection has changed, and its cover with it
        return holding[0]
    known = f"; choose from {', '.join(dict.fromkeys(names))}" if names else ""
    raise QueryError(f"{inquiry.text!r} has no sense {getattr(chosen, 'name', text)!r}{known}")


def named_groups(inquiry: Inquiry[Corpus], grouper: Grouper) -> tuple[list[Ints], list[str]]:
    query, pool = inquiry.query, inquiry.pool
    groups = _groups(query, pool, grouper)
    if _is_kept(query, grouper):
        return groups, pool.once(_named, grouper.name, query.words)
    return groups, names_of(groups, query.words, pool.collection)


def _groups(query: Query, pool: Pool, grouper: Grouper) -> list[Ints]:
    return (
        pool.once(_grouped, grouper.name, query.words) if _is_kept(query, grouper) else grouper(query, pool)
    )


def _is_kept(query: Query, grouper: Grouper) -> bool:
    """Clicks, and examples that come with words, are too many for a pool to keep an outcome for each."""
    return not (Need.CLICKS in grouper.needs or (query.words and query.like))


def _grouped(pool: Pool, grouper: str, words: str) -> list[Ints]:
    return grouper_named(grouper)(Query(words), pool)


def _named(pool: Pool, grouper: str, words: str) -> list[str]:
    return names_of(pool.once(_grouped, grouper, words), words, pool.collection)
