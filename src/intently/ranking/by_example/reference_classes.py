"""Learning a keyword's reference classes and their classifiers (M6, steps 2 to 5)."""

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, unit
from intently.core.pool import Collection, Kept, Pool
from intently.core.query import PALETTE, VECTOR
from intently.core.words import WordTable
from intently.learning.clusters import k_means, membership
from intently.learning.linear import softmax_regression, svm_chances
from intently.learning.subspace import principal_axes, whitening
from intently.ranking.by_example.expansions import expansions
from intently.ranking.parts.features import points_of

WORDS, COMBINED = "words", "combined"

_TRAINING_DEPTH = 300
_MOST_CLUSTERS, _CLUSTER_SIZE, _SMALLEST_CLUSTER = 20, 15, 5
_SMALLEST_CLASS = 10
_LEAST_DISTINCT, _STEEPNESS = 0.6, 30
_SVM_AXES, _CLASSIFIER_AXES = 32, 128
_MOST_WORDS = 500


def learn(collection: Collection, keyword: str, features: str) -> Kept:
    """The classes' names and correlations, and weights by kind of feature; or nothing, if under two."""
    votes = expansions(collection.pool_for(keyword, filtered=False), keyword, features)
    found = {word: _training_set(collection, f"{word} {keyword}", features) for word in votes}
    found = {word: members for word, members in found.items() if len(members) >= _SMALLEST_CLASS}
    vectors = [points_of(Pool(collection, members), features) for members in found.values()]
    chosen = distinct(vectors, np.array([votes[word] for word in found])) if found else []
    if len(chosen) < 2:
        return {"classes": np.array([], str)}
    names, sets = zip(*(list(found.items())[each] for each in chosen), strict=True)
    training = Pool(collection, np.concatenate(sets))
    classes = np.repeat(np.arange(len(sets)), list(map(len, sets)))
    stems = training.words.stems[:_MOST_WORDS]
    points = points_of(training, features)
    kinds = features_of(points, training.features(PALETTE), training.words, stems)
    centroids = unit(membership(classes) @ points)
    correlations = (centroids @ centroids.T).clip(0)
    return {
        "classes": np.array([f"{name} {keyword}" for name in names]),
        "stems": np.array(stems),
        "correlations": correlations / correlations.sum(axis=1, keepdims=True),
        **{kind: _classifier(values, classes) for kind, values in kinds.items()},
    }


def features_of(vectors: Floats, colours: Floats, words: WordTable, stems: list[str]) -> dict[str, Floats]:
    kinds = {VECTOR: vectors, PALETTE: colours, WORDS: unit(words.holding(stems))}
    return kinds | {COMBINED: np.hstack(list(kinds.values()))}


def inliers(vectors: Floats) -> Mask:
    """Those that fall in a cluster of some size."""
    labels = k_means(vectors, min(_MOST_CLUSTERS, len(vectors) // _CLUSTER_SIZE))
    is_kept: Mask = np.bincount(labels)[labels] >= _SMALLEST_CLUSTER
    return is_kept


def distinct(classes: list[Floats], relevances: Floats) -> list[int]:
    """Greedily choose the classes that are relevant, and that an SVM can tell from each other."""
    reduced = list(map(whitening(np.vstack(classes), _SVM_AXES), classes))
    gains, chosen = dict(enumerate(relevances / relevances.max())), []
    while gains:
        chosen.append(best := max(gains, key=gains.__getitem__))
        del gains[best]
        for other in list(gains):
            if (skill := _separability(reduced[best], reduced[other])) < _LEAST_DISTINCT:
                del gains[other]
            else:
                gains[other] += 1 - np.exp(-_STEEPNESS * (skill - _LEAST_DISTINCT))
    return chosen


def _training_set(collection: Collection, words: str, features: str) -> Ints:
    pool = collection.pool_for(words, filtered=False)
    top = pool.candidates[pool.prior.matches & pool.has_picture][:_TRAINING_DEPTH]
    return top[inliers(points_of(Pool(collection, top), features))] if len(top) else top


def _separability(one: Floats, other: Floats) -> float:
    """Train on half of each, and return the mean chance that the SVM gives the true class in the rest."""
    size = min(len(one), len(other))  # or guessing the larger class would pass for skill
    random = np.random.default_rng(0)
    points = np.vstack([random.permutation(each)[:size] for each in (one, other)])
    is_first, is_training = np.arange(2 * size) < size, np.arange(2 * size) % 2 == 0
    chances = svm_chances(points[is_training], is_first[is_training], points[~is_training])
    return float(np.where(is_first[~is_training], chances, 1 - chances).mean())


def _classifier(features: Floats, classes: Ints) -> Floats:
    """Fitted along the principal axes, which is quicker, and turned back to the features' own."""
    centre = features.mean(axis=0)
    axes, _ = principal_axes(features - centre, _CLASSIFIER_AXES)
    weights = softmax_regression((features - centre) @ axes, classes)
    return np.vstack([slopes := axes @ weights[:-1], weights[-1] - centre @ slopes])
