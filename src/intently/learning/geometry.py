"""Spatial verification: the affine map on which most pairs of keypoints agree (Philbin et al., 2007).

One pair fixes a shift, a turn and a scale, so each trial of RANSAC needs only one. The best trials are then
refitted as affine maps.
"""

from dataclasses import dataclass, replace

import numpy as np

from intently.core.arrays import Ints, Mask, best_first, firsts_of, unit
from intently.core.region import Keypoints, Points, as_shares, corners_of

Pairs = tuple[Ints, Ints]  # positions among the query's keypoints and the picture's, likeliest first

_TRIALS, _MOST_PAIRS, _REFITTED, _REFITS = 500, 1000, 3, 3
_TOLERANCE = 5.0  # pixels
_DRIFT = 0.3  # a trial's error may grow by this share of the distance from its pair
_AXIS_SLACK = 0.55  # about 30 degrees, or half as large again
_MOST_SQUEEZE, _LEAST_SIDE = 4.0, 12.0
_FEWEST = 4
_RATIO, _LEAST_COSINE = 0.9, 0.85
_SPOT = 3  # pixels within which keypoints count as one


@dataclass(frozen=True, slots=True)
class Affine:
    """z ↦ turn·z + skew·z̄ + shift."""

    turn: complex
    skew: complex
    shift: complex

    def __call__(self, points: Points) -> Points:
        return self.of_axes(points) + self.shift

    def of_axes(self, axes: Points) -> Points:
        mapped: Points = self.turn * axes + self.skew * axes.conj()
        return mapped

    def inverse(self) -> "Affine":
        area = abs(self.turn) ** 2 - abs(self.skew) ** 2
        turn, skew = self.turn.conjugate() / area, -self.skew / area
        return Affine(turn, skew, -turn * self.shift - skew * self.shift.conjugate())


@dataclass(frozen=True, slots=True)
class Fit:
    inliers: int = 0
    map: Affine = Affine(1, 0, 0)  # from the query to the picture

    def outline(self, query: Keypoints, picture: Keypoints) -> Points:
        return as_shares(self.map(corners_of(query.extent)), picture.extent)

    def mapped_back(self, query: Keypoints, picture: Keypoints) -> Keypoints:
        """The picture's keypoints that lie on the object, as the query would see them."""
        back = self.map.inverse()
        moved = replace(
            picture, extent=query.extent, places=back(picture.places), axes=back.of_axes(picture.axes)
        )
        shares = as_shares(moved.places, query.extent) - (0.5 + 0.5j)
        return moved[np.maximum(np.abs(shares.real), np.abs(shares.imag)) <= 0.5]


def pairs_by_word(query: Keypoints, picture: Keypoints) -> Pairs:
    """All that share a visual word. Those of words that repeat come last."""
    order = np.argsort(query.words, kind="stable")
    starts, ends = (np.searchsorted(query.words[order], picture.words, side) for side in ("left", "right"))
    counts = ends - starts
    theirs = np.repeat(np.arange(len(picture)), counts)
    ours = order[np.arange(len(theirs)) + (ends - np.cumsum(counts))[theirs]]
    rivals = (counts * np.bincount(picture.words)[picture.words])[theirs]
    best = np.argsort(rivals, kind="stable")
    return ours[best], theirs[best]


def pairs_by_descriptor(query: Keypoints, picture: Keypoints) -> Pairs:
    """Each of the picture's keypoints with its nearest, if that stands out. So an object may occur twice."""
    if not (len(query) and len(picture)):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    cosines = unit(picture.descriptors.astype(np.float32)) @ unit(query.descriptors.astype(np.float32)).T
    theirs = np.flatnonzero(cosines.max(axis=1) > _LEAST_COSINE)
    ours, cosines = cosines[theirs].argmax(axis=1), cosines[theirs]
    nearest = cosines.max(axis=1)
    cosines[np.arange(len(ours)), ours] = 0
    ratios = (1.0001 - nearest) / (1.0001 - cosines.max(axis=1))
    best = np.argsort(ratios, kind="stable")[: np.count_nonzero(ratios < _RATIO**2)]
    return ours[best], theirs[best]


def fit(query: Keypoints, picture: Keypoints, pairs: Pairs) -> Fit:
    ours, theirs = (each[:_MOST_PAIRS] for each in pairs)
    if len(ours) < _FEWEST:
        return Fit()
    here, there = query.places[ours], picture.places[theirs]
    turns = picture.axes[theirs] / query.axes[ours]
    is_alike = np.abs(turns - turns[:_TRIALS, None]) < _AXIS_SLACK * np.abs(turns[:_TRIALS, None])
    trial, other = np.divmod(np.flatnonzero(is_alike), len(turns))
    reach = turns[trial] * (here[other] - here[trial])
    agrees = np.abs(there[other] - there[trial] - reach) < _TOLERANCE + _DRIFT * np.abs(reach)
    # Pairs at the trial's own spot agree with it whatever the picture shows.
    votes = np.bincount(trial, agrees & (np.abs(reach) > _TOLERANCE))
    fits = [
        _refitted(query.extent, here, there, turns, other[agrees & (trial == best)])
        for best in best_first(votes.astype(float), _REFITTED)
        if votes[best] >= _FEWEST - 1
    ]
    return max(fits, key=lambda each: each.inliers, default=Fit())


def spots_of(places: Points) -> Ints:
    spots: Ints = (places.real // _SPOT).astype(np.int64) * 2**20 + (places.imag // _SPOT).astype(np.int64)
    return spots


def _refitted(extent: complex, here: Points, there: Points, turns: Points, inliers: Ints) -> Fit:
    terms = np.stack([here, here.conj(), np.ones_like(here)], axis=1)
    for slack in range(_REFITS, 0, -1):
        map = Affine(*np.linalg.lstsq(terms[inliers], there[inliers])[0].tolist())
        longest, shortest = abs(map.turn) + abs(map.skew), abs(map.turn) - abs(map.skew)
        if shortest * _MOST_SQUEEZE <= longest or longest * abs(extent) < _LEAST_SIDE:
            return Fit()
        errors = np.abs(map(here) - there)
        # An object that is small in the picture must fit as closely, for its size, as a large one.
        is_close: Mask = errors < slack * _TOLERANCE * min(1, 2 * longest)
        close = np.flatnonzero(is_close & (np.abs(turns / map.turn - 1) < _AXIS_SLACK))
        inliers = close[np.argsort(errors[close], kind="stable")]
        for side in (here, there):  # one to one
            inliers = inliers[firsts_of(spots_of(side[inliers]))]
        if len(inliers) < _FEWEST:
            return Fit()
    return Fit(len(inliers), map)
