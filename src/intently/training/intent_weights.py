"""M10's weights for each category, from clicks that are simulated on the relevant pictures."""

from collections import defaultdict

import numpy as np

from intently.core.arrays import Floats, evenly
from intently.core.errors import SourceError
from intently.core.pool import Kept
from intently.judgments.topics import note
from intently.learning.boosting import boosted
from intently.ranking.by_example.intent_weights import CATEGORIES, NAME, category_of, likenesses, untrained
from intently.training.judged import OPTIONS, features_in, judged, with_words
from intently.training.lesson import Learned, Lesson, Trainer

_CLICKS, _FEWEST_CLICKS = 10, 5  # for each topic, and for a category to be trained


def fit(lesson: Lesson) -> Learned:
    clicks, words = defaultdict[str, list[Floats]](list), []
    for topic in judged(lesson):
        for clicked in evenly(np.flatnonzero(topic.grades), _CLICKS).tolist():
            example = lesson.example(topic.documents[clicked])
            pairs = topic.differences(likenesses(example, topic.pool, features_in(lesson)), clicked)
            if len(pairs):
                clicks[category_of(example, topic.pool)].append(pairs)
        words.append(topic.words)
    weights: Kept = {}
    for category, each in clicks.items():
        if len(each) >= _FEWEST_CLICKS and (found := boosted(np.vstack(each))).any():
            weights[category] = found * untrained(category).sum() / found.sum()  # so that categories compare
    if not weights:
        raise SourceError(
            f"{lesson.location} teaches nothing: it takes {_FEWEST_CLICKS} relevant pictures "
            "of one category, which are more like each other than like the rest"
        )
    note(lesson.notes, "categories that stay untrained", [each for each in CATEGORIES if each not in weights])
    count = sum(len(clicks[category]) for category in weights)
    return Learned(with_words(weights, words), f"{', '.join(weights)}, from {count:,} simulated clicks")


TRAINER = Trainer(NAME, fit, OPTIONS)
