"""M14's trust in each rank, by a ranking SVM for each variant."""

import numpy as np

from intently.core.arrays import Floats
from intently.learning.pairs import ranking_svm
from intently.ranking.by_order.prototype import NAME, UNTRAINED, VARIANTS, meta_scores
from intently.ranking.parts.features import points_of
from intently.training.judged import OPTIONS, features_in, judged, with_words
from intently.training.lesson import Learned, Lesson, Trainer

_STRENGTH = 0.01


def fit(lesson: Lesson) -> Learned:
    pairs, words = {variant: list[Floats]() for variant in VARIANTS}, []
    for topic in judged(lesson):
        points = points_of(topic.pool, features_in(lesson))
        for variant, own in pairs.items():
            own.append(topic.differences(meta_scores(points, variant)))
        words.append(topic.words)
    weights = {variant: weights_from(own) for variant, own in pairs.items()}
    return Learned(
        with_words(weights, words), f"each variant, from {len(words):,} topic{'s' * (len(words) > 1)}"
    )


def weights_from(by_topic: list[Floats]) -> Floats:
    """One topic's pairs share their prototypes, so together they count as one.

    The untrained score is a feature too, so that a few topics move the weights only a little from it.
    """
    pairs = np.vstack(by_topic)
    weights = ranking_svm(np.column_stack([pairs, pairs @ UNTRAINED]), strength=_STRENGTH / len(by_topic[0]))
    joined: Floats = weights[:-1] + weights[-1] * UNTRAINED
    return joined


TRAINER = Trainer(NAME, fit, OPTIONS)
