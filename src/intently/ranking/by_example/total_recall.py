"""Total Recall (M20): retrieve by visual words, verify, expand from what was verified, and search again."""

import numpy as np

from intently.core.arrays import Floats, Ints, best_first, unit
from intently.core.errors import QueryError
from intently.core.inverted import WORDS, InvertedFile
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.core.region import Keypoints, Region
from intently.imaging.features.visual_words import postings_of
from intently.learning.geometry import Fit, fit, pairs_by_word, spots_of
from intently.ranking.method import Method, Need
from intently.ranking.parts.likeness import by_look

_SHORTLIST, _MOST_EXPANDED, _MOST_MERGED = 200, 50, 3000
_VERIFIED = 20  # it takes more inliers than this
_ROUNDS = 2  # of expansion, after the first search
_INLIERS_TO_LOG_ODDS = 0.3


def rank(query: Query, pool: Pool) -> Ranking:
    region = query.region
    assert region
    if not len(box := region.keypoints):
        raise QueryError("the box has no local features; draw a larger one, or use the method auto")
    words, merged = _Words(region, pool, bool(query.words)), box
    vector, fits, views, outlines = words.vector(box), dict[int, Fit](), dict[int, Keypoints](), region.own
    for _ in range(1 + _ROUNDS):
        cosines, known = words.cosines(vector), len(views)
        due = [
            each for each in words.candidates[best_first(cosines, _SHORTLIST)].tolist() if each not in views
        ]
        for candidate, picture in zip(due, region.keypoints_of(np.array(due, np.int64)), strict=True):
            fits[candidate] = found = fit(merged, picture, pairs_by_word(merged, picture))
            if found.inliers > _VERIFIED:
                views[candidate] = found.mapped_back(box, picture)
                outlines.setdefault(candidate, found.outline(box, picture))
        if len(views) == known:
            break
        best = [views[each] for each in sorted(views, key=lambda each: -fits[each].inliers)[:_MOST_EXPANDED]]
        vector, merged = unit(np.mean(list(map(words.vector, [box, *best])), axis=0)), _merged(box, best)

    wider = pool.widened(np.fromiter(fits, np.int64))
    cosine_of = dict(zip(words.candidates.tolist(), cosines.tolist(), strict=True))
    inliers = np.array([fits.get(each, Fit()).inliers for each in wider.candidates.tolist()])
    scores = inliers + np.array([cosine_of.get(each, 0) for each in wider.candidates.tolist()]) / 2
    evidence = _INLIERS_TO_LOG_ODDS * (inliers - _VERIFIED - 0.5)
    if query.words:
        evidence = np.minimum(evidence, wider.prior.evidence)
    ranked = by_look(wider, scores, evidence)
    return Ranking(ranked.scores, evidence, wider.unless(pool), notes=words.notes, outlines=outlines)


class _Words:
    """The pictures whose words are listed, and those at the top of the pool, whether listed or not."""

    def __init__(self, region: Region, pool: Pool, within_pool: bool) -> None:
        covered, rows, self._whole = region.coverage()
        is_allowed = np.isin(covered, pool.candidates) if within_pool else pool.collection.allows(covered)
        read = pool.candidates[pool.has_picture]
        extra = np.setdiff1d(read[:_SHORTLIST], covered)
        postings = [postings_of(each.descriptors, each.words[:, None]) for each in region.keypoints_of(extra)]
        self._extra = InvertedFile(postings, self._whole.idf if len(covered) else None)
        self._rows, self.candidates = rows[is_allowed], np.concatenate([covered[is_allowed], extra])
        note = f"only the first {_SHORTLIST} pictures were examined; `intently prepare --regions` covers all"
        self.notes = (note,) if len(np.setdiff1d(read, self.candidates)) else ()

    def vector(self, keypoints: Keypoints) -> Floats:
        return self._extra.vector(keypoints.words)

    def cosines(self, vector: Floats) -> Floats:
        return np.concatenate([self._whole.cosines(vector)[self._rows], self._extra.cosines(vector)])


def _merged(box: Keypoints, views: list[Keypoints]) -> Keypoints:
    """One for each word at each spot: the box's own, and then those that most views have."""
    every = Keypoints.joined([box, *views])
    keys: Ints = spots_of(every.places / 2) * WORDS + every.words
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    return every[firsts[np.lexsort((firsts, -counts, firsts >= len(box)))[:_MOST_MERGED]]]


METHOD = Method(
    "total-recall", "a boxed object, by visual words that agree in their layout", rank, (Need.BOX,)
)
