"""The default: use whatever evidence the query has."""

from dataclasses import replace

import numpy as np

from intently.core.arrays import Floats, Ints
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.ranking.auto.appeal import Appeal, is_crowd
from intently.ranking.auto.conceptual import toward_concept
from intently.ranking.auto.crowd import toward_crowd
from intently.ranking.auto.feedback import Feedback
from intently.ranking.auto.first_page import with_every_kind
from intently.ranking.auto.refining import refined
from intently.ranking.auto.regional import toward_region
from intently.ranking.by_example import multi_select
from intently.ranking.method import Method, Need
from intently.ranking.parts.likeness import by_look, stacked, standardised

_FEWEST_BY_WORDS, _FEWEST_BY_EXAMPLE = 60, 400  # pictures to fit a space to
_LOOK_ALIKES = 100
_DISLIKE_WEIGHT = 0.5
_WORDS_WEIGHT = 0.03
_SURE, _DOUBT_WEIGHT = 3.0, 0.12  # a bare match loses less than another kind would, so the like still decides
_OVERRULED = 5.0  # the log-odds against a picture that a close likeness can outweigh
_SLACK = 5.0  # and by which it may fall short of matching the example alone
_CLOSE = (0.5, 0.95)  # a close likeness lies halfway between these quantiles of the matches'
_SAME_PICTURE = 0.95  # the cosine from which a picture counts as a copy of a disliked one
# The crowd only orders what the searcher's own choice leaves about equal.
_CROWD_WEIGHT, _CROWD_WEIGHT_BESIDE_DISLIKES = 0.015, 0.08


def rank(query: Query, pool: Pool) -> Ranking:
    ranking = _by_words_examples_and_clicks(query, pool)
    for said, step in (
        (query.region, toward_region),
        (query.concept, toward_concept),
        (query.statements, refined),
    ):
        if said:
            ranking = step(query, pool, ranking)
    return ranking


def _by_words_examples_and_clicks(query: Query, pool: Pool) -> Ranking:
    # A code has one meaning, and its exact matches stay first.
    has_senses = query.shows_senses and bool(pool.collection.stems(query.words))
    appeal = Appeal(pool, query.clicks, has_senses) if query.clicks and is_crowd(query.clicks) else None
    if query.like or query.unlike:
        ranking = _toward_examples(query, pool)
    elif query.ticked:  # the words fit a sense's strays as well as the rest, so its cover decides
        ranking = multi_select.rank(query, pool)
    else:
        ranking = pool.once(with_every_kind) if has_senses else pool.prior
        return toward_crowd(ranking, appeal, is_callers=not query.shows_senses) if appeal else ranking
    if not appeal:
        return ranking
    weight = _CROWD_WEIGHT if query.like or query.ticked else _CROWD_WEIGHT_BESIDE_DISLIKES
    return replace(ranking, scores=ranking.scores + weight * appeal.of((ranking.pool or pool).candidates))


def expect_clicks(pool: Pool) -> None:
    """Do for the pool of some words what the first click would have to."""
    if pool.has_picture.any():
        pool.once(Feedback, _FEWEST_BY_WORDS).place(pool)


def _toward_examples(query: Query, pool: Pool) -> Ranking:
    nearest = _look_alikes(query, pool)
    outside = Pool(pool.collection, pool.lacking(nearest))
    wider = pool.widened(outside.candidates)
    feedback = pool.once(Feedback, _FEWEST_BY_WORDS if query.words else _FEWEST_BY_EXAMPLE)
    likeness = feedback.likeness(query.like + query.unlike, [pool, outside][: 1 + bool(outside)], nearest)
    liked, disliked = np.hsplit(likeness, [len(query.like)])
    evidence = wider.prior.evidence
    if query.like:
        # Likes of one kind add up, and likes of different kinds each keep their own look-alikes.
        scores = (liked.max(axis=1) + liked.mean(axis=1)) / 2
    else:
        scores = standardised(wider, wider.prior.scores) / 4
    if query.like and query.words:  # among sure matches the words have had their say, but not among the rest
        evidence = _overruled(query, wider, liked.max(axis=1))
        doubts = _SURE - wider.prior.scores.clip(0, _SURE)
        scores = scores + _WORDS_WEIGHT * np.minimum(wider.prior.scores, 0) - _DOUBT_WEIGHT * doubts
    if query.unlike:
        scores = scores - _DISLIKE_WEIGHT * disliked.max(axis=1)
        to_liked = (wider.vectors @ stacked(query.like).T).max(axis=1) if query.like else 0
        to_disliked = (wider.vectors @ stacked(query.unlike).T).max(axis=1)
        evidence = np.where(to_disliked > np.maximum(to_liked, _SAME_PICTURE), -np.inf, evidence)
    return replace(by_look(wider, scores, evidence), pool=wider.unless(pool))


def _look_alikes(query: Query, pool: Pool) -> Ints:
    """The likes' nearest in the whole collection, among those that the words do not rule out."""
    if not (query.like and query.words):  # or the likes chose the pool
        return pool.candidates[:0]
    return pool.collection.nearest(stacked(query.like), _LOOK_ALIKES, -_OVERRULED)


def _overruled(query: Query, pool: Pool, likeness: Floats) -> Floats:
    """A click says what the words mean, so a look-alike matches even if they half missed it."""
    prior, usual = pool.prior.evidence, likeness[pool.prior.matches & pool.has_picture]
    bar = np.quantile(usual, _CLOSE).mean() if len(usual) else -np.inf
    close, evidence = np.flatnonzero(pool.has_picture & (likeness > bar)), prior.copy()
    vectors = pool.collection.features(VECTOR, pool.candidates[close])
    lifted = np.minimum(
        prior[close] + _OVERRULED, pool.collection.resemblance(stacked(query.like), vectors) + _SLACK
    )
    evidence[close] = np.maximum(prior[close], lifted)
    return evidence


METHOD = Method(
    "auto",
    "whatever evidence the query has, in a space fitted to it",
    rank,
    heeds=(Need.COMPARISON, Need.ATTRIBUTE, Need.CONCEPT),
)
