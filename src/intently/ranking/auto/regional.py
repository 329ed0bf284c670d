"""What `auto` makes of a box: the crop's likeness, and on top of it spatial verification (M20).

Likeness finds things without texture, and other designs of one thing. Verification finds the very object,
however little of the picture it fills, and says where it is.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from intently.core.arrays import Floats, Ints, best_first, sigmoid
from intently.core.machine import usable_cores
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.core.region import Keypoints, Points, Region
from intently.imaging.features.keypoints import in_negative
from intently.imaging.features.visual_words import nearest_words, postings_of
from intently.learning.geometry import Fit, fit, pairs_by_descriptor
from intently.ranking.parts.likeness import stacked

_BY_LOOK, _BY_WORDS = 50, 50  # pictures to verify, by each of two kinds of likeness and by visual words
_WORDS_EACH = 3  # a descriptor near the edge of its word's cell is also looked for in the next
_VERIFIED = 7.5  # inliers; chance seldom gives more
_INLIERS_WEIGHT = 0.3
_CLOSE, _SLOPE = 0.7, 20.0  # a match by look alone has this share of the best likeness
_SLACK = 2.5  # and falls short of resembling the crop by no more than these log-odds
_FIRST = 1e4
_PLAIN = "the box shows too little detail to be located in other pictures, so they are ranked by look"


def toward_region(query: Query, pool: Pool, base: Ranking) -> Ranking:
    """`base` is the ranking without it, in which the crop is the first like."""
    region, ranked = query.region, base.pool or pool
    assert region
    # A sign is the same whether it is light on dark or dark on light.
    box = Keypoints.joined([region.keypoints, in_negative(region.keypoints)])
    is_plain = len(region.keypoints) < _VERIFIED
    voted = ranked.candidates[:0] if is_plain else _voted(query, ranked, region, box)
    wider = ranked.widened(voted)
    likeness = np.append(base.scores, np.full(len(wider) - len(ranked), base.scores.min()))
    said = np.append(base.evidence, wider.prior.evidence[len(ranked) :])
    if not query.words:  # only a dislike or a sense has anything to say
        said = np.where(said == -np.inf, said, np.inf)
    resemblance = pool.collection.resemblance(stacked(query.like), wider.vectors)

    is_due = np.isin(wider.candidates, voted)
    for values in () if is_plain else (likeness, resemblance):
        is_due[best_first(values + _FIRST * (said >= 0), _BY_LOOK)] = True
    inliers, is_due = np.zeros(len(wider)), is_due & wider.has_picture
    inliers[is_due], outlines = _verified(region, box, wider.candidates[is_due])

    by_look = np.minimum(_SLOPE * (likeness - _CLOSE * abs(likeness.max())), resemblance + _SLACK)
    seen = np.maximum(np.where(wider.has_picture, by_look, -np.inf), inliers - _VERIFIED)
    is_own = np.isin(wider.candidates, list(own := region.own))
    return replace(
        base,
        scores=likeness + _INLIERS_WEIGHT * sigmoid(inliers - _VERIFIED) * np.log1p(inliers),
        evidence=np.minimum(np.where(is_own, np.inf, seen), said),
        pool=wider.unless(pool),
        notes=base.notes + (_PLAIN,) * is_plain,
        outlines=outlines | own,
    )


def _voted(query: Query, pool: Pool, region: Region, box: Keypoints) -> Ints:
    """The best by visual words, wherever the first stage put them. Those that fit the words come first."""
    covered, rows, file = region.coverage()
    if not len(covered):
        return covered
    votes = file.votes(postings_of(box.descriptors, nearest_words(box.descriptors, _WORDS_EACH)))[rows]
    able = np.flatnonzero(pool.collection.allows(covered) & (votes > 0))
    fits_words = pool.collection.first_stage(covered[able]).matches & bool(query.words)
    voted: Ints = covered[able[best_first(votes[able] + _FIRST * fits_words, _BY_WORDS)]]
    return voted


def _verified(region: Region, box: Keypoints, candidates: Ints) -> tuple[Floats, dict[int, Points]]:
    def fitted(picture: Keypoints) -> Fit:
        return fit(box, picture, pairs_by_descriptor(box, picture))

    pictures = region.keypoints_of(candidates)
    with ThreadPoolExecutor(usable_cores()) as workers:
        fits = list(workers.map(fitted, pictures))
    outlines = {
        candidate: found.outline(box, picture)
        for candidate, picture, found in zip(candidates.tolist(), pictures, fits, strict=True)
        if found.inliers > _VERIFIED
    }
    return np.array([each.inliers for each in fits], float), outlines
