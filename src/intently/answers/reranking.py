"""Re-ranking and grouping another engine's results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from intently.answers.listed import Candidate, Listed, Reader, several
from intently.answers.order import Order
from intently.answers.questions import Inquiries, Inquiry, Question, examples_in
from intently.answers.senses import named_groups, sense_id
from intently.clicks.crowd import Crowd
from intently.clicks.listed import among_listed
from intently.clicks.things import Things
from intently.core.arrays import Floats, Ints, sigmoid
from intently.core.clicks import Clicks
from intently.core.errors import QueryError
from intently.core.results import PicturedList, Ranked, Sense
from intently.core.visits import Thing
from intently.ranking.method import Grouper, Method, Named
from intently.ranking.parts.groups import cover_of
from intently.retrieval.corpora.shortlist import Entry, Shortlist
from intently.retrieval.evidence.statements import pairs_in
from intently.retrieval.prior import SecondOpinion

_STEP = 1e-6


@dataclass(frozen=True, slots=True)
class Offer:
    """A caller's results, best first, and how they may be read."""

    candidates: Iterable[Candidate]
    deadline: float | None
    paths: bool


def rerank(inquiries: Inquiries, question: Question, method: Method, offer: Offer) -> list[Ranked]:
    """Candidates that could not be seen keep their places, and the others fill the rest."""
    review = _Review(inquiries, question, method, offer)
    seen: list[Ranked] = []
    if inquiry := review.inquiry:
        order = Order(inquiry.search, inquiry.pool, method(inquiry.query, inquiry.pool))
        chosen, ranking = order.first(order.total)
        seen = review.ranked(chosen, ranking.evidence)
    placed = {each.index for each in seen}
    left = [review.unranked(index) for index in range(len(review.given)) if index not in placed]
    moving = iter([*seen, *(each for each in left if not each.problem)])  # those that the query excludes
    pinned = {each.index: each for each in left if each.problem}
    return _falling([pinned.get(index) or next(moving) for index in range(len(review.given))])


def senses_among(
    inquiries: Inquiries, question: Question, grouper: Grouper, offer: Offer, limit: int | None
) -> list[Sense[Ranked]]:
    review, senses = _Review(inquiries, question, grouper, offer), PicturedList[Sense[Ranked]]()
    if inquiry := review.inquiry:
        for group, name in zip(*named_groups(inquiry, grouper), strict=True):
            shown = np.append(cover_of(group, inquiry.search), group[:limit])
            cover, *hits = review.ranked(shown, inquiry.search.first_stage(shown).evidence)
            senses.append(
                Sense(sense_id(grouper, cover.id or ""), name, question.text, len(group), cover, tuple(hits))
            )
    return senses


class _Review:
    """A caller's list, as far as its first stage. There is no inquiry if nothing in it could be seen."""

    def __init__(self, inquiries: Inquiries, question: Question, method: Named[Any], offer: Offer) -> None:
        if offer.deadline is not None and not 0 <= offer.deadline < 1e6:
            raise QueryError("the deadline is a number of seconds, from 0 up")
        self._snapshot, self.given = inquiries.snapshot, several(offer.candidates)
        reader = Reader(inquiries.snapshot, inquiries.outside, offer.paths)
        like, unlike = (self._ids(reader, examples_in(each)) for each in (question.like, question.unlike))
        said = [
            words if given is None else (words, self._ids(reader, [given])[0])
            for words, given in pairs_in(question.attributes)
        ]
        question = replace(question, like=like, unlike=unlike, attributes=said)
        query, request = inquiries.understand(question, method)
        method.check(query)
        self._listed = reader.read(self.given, offer.deadline)
        self.inquiry: Inquiry[Shortlist] | None = None
        if entries := reader.entries(self._listed):
            shortlist, clicks = self._with_clicks(inquiries.crowd, question.text, entries)
            search = SecondOpinion(shortlist, inquiries.model, request)
            query = replace(query, shows_senses=False, clicks=clicks)
            self.inquiry = Inquiry(question.text, query, search, search.pool())

    def ranked(self, candidates: Ints, evidence: Floats) -> list[Ranked]:
        assert self.inquiry
        shortlist = self.inquiry.search.snapshot
        pictures = [shortlist.pictures[number - 1] for number in shortlist.candidates.pictures[candidates]]
        store = self._snapshot.store
        ids = store.catalogue.picture_ids(each for each in pictures if isinstance(each, int))
        return [
            Ranked(
                index,
                self.given[index],
                ids.get(each) if isinstance(each, int) else each.id,
                score,
                score >= 0.5,
                key=self._listed[index].key,
                preview=store.previews.path(ids[each])
                if isinstance(each, int) and each in ids
                else self._listed[index].file,
            )
            for index, each, score in zip(
                shortlist.positions[candidates].tolist(), pictures, sigmoid(evidence).tolist(), strict=True
            )
        ]

    def unranked(self, index: int) -> Ranked:
        listed = self._listed[index]
        return Ranked(index, self.given[index], None, 0.0, False, listed.problem, listed.key)

    def _with_clicks(self, crowd: Crowd, text: str, entries: list[Entry]) -> tuple[Shortlist, Clicks | None]:
        things = cache(lambda: self._things(crowd.things))
        if not (heard := crowd.hear(text, things)):
            return Shortlist(self._snapshot, entries), None
        clicks, witnesses = among_listed(heard.by_number, things(), crowd.things, self._snapshot)
        shortlist = Shortlist(self._snapshot, entries + witnesses)
        candidates = np.full(len(self.given) + len(witnesses), -1)
        own = np.flatnonzero(shortlist.candidates.exists)
        candidates[shortlist.positions[own]] = own
        return shortlist, clicks.among(candidates[clicks.items], shortlist.candidates.groups) or None

    def _things(self, things: Things) -> list[Thing | None]:
        owners = self._snapshot.candidates.of_place
        found = things.of_found([int(owners[each.places].max(initial=-1)) for each in self._listed])
        return [
            Thing(each.key or "", each.outsider.id) if each.outsider else thing
            for each, thing in zip(self._listed, found, strict=True)
        ]

    def _ids(self, reader: Reader, examples: Sequence[Any]) -> list[str]:
        """Examples are named as candidates are, but nothing can be ranked without them."""
        found = reader.read(
            [{"image": each} if isinstance(each, str) else each for each in examples], None, at_once=True
        )
        if problem := next((each.problem for each in found if each.problem), None):
            raise QueryError(f"cannot use an example: {problem}")
        return list(map(self._id, found))

    def _id(self, listed: Listed) -> str:
        if listed.outsider:
            return listed.outsider.id
        picture = int(self._snapshot.revision.places["picture"][listed.places[0]])
        return self._snapshot.store.catalogue.picture_ids([picture]).get(picture, "")


def _falling(ordered: list[Ranked]) -> list[Ranked]:
    """Deal the chances out again, since clients sort by them. One not seen gets its neighbours'."""
    at = [place for place, each in enumerate(ordered) if not each.problem]
    chances = sorted((ordered[place].score for place in at), reverse=True)
    scores = np.interp(range(len(ordered)), at or [0], chances or [0.5])
    # A step that single precision keeps, so that no two are equal.
    scores = np.minimum(scores.clip(_STEP * len(ordered), 1) - _STEP * np.arange(len(ordered)), 1)
    return PicturedList(
        replace(each, score=score) for each, score in zip(ordered, scores.tolist(), strict=True)
    )
