"""M4: labels that spread over a visual and a textual graph (Kuo, Cheng, Lin and Hsu, 2012)."""

import numpy as np

from intently.core.arrays import Floats, softmax, unit
from intently.core.pool import Pool
from intently.core.results import Label
from intently.learning.graphs import transitions

_NEIGHBOURS, _ROUNDS = 10, 20
_MOST_SHOWN, _LEAST_STRENGTH = 3, 0.15
_LEAST_CHANCE = 0.1


def labels_of(pool: Pool) -> list[tuple[Label, ...]]:
    """Up to three labels for each candidate, from its text, its look-alikes' text, and the vocabulary."""
    from scipy.sparse import csr_array

    collection, words = pool.collection, pool.words
    # What nearly every text in the collection holds, such as the name of its folder, is no label.
    is_tag = pool.background.holding(words.stems).mean(axis=0) < 0.95
    tags = words.holds[:, is_tag]
    names = [spelling for spelling, kept in zip(words.spellings, is_tag, strict=True) if kept]
    chances = softmax(collection.vocabulary.likelihoods(pool.vectors)) * pool.has_picture[:, None]
    seen = np.flatnonzero(chances.max(axis=0, initial=0) >= _LEAST_CHANCE)
    names += [collection.vocabulary.things[thing] for thing in seen.tolist()]
    given = np.hstack([tags / np.maximum(tags.sum(axis=1, keepdims=True), 1), chances[:, seen]])

    steps = transitions(pool.vectors, _NEIGHBOURS) + transitions(
        unit(words.holds * words.rarities), _NEIGHBOURS
    )
    walk = csr_array(steps / np.maximum(steps.sum(axis=1, keepdims=True), 1))
    strengths = given
    for _ in range(_ROUNDS):
        strengths = (walk @ strengths + given) / 2
    return [_strongest(row, own, names) for row, own in zip(strengths, tags, strict=True)]


def _strongest(strengths: Floats, own_tags: Floats, names: list[str]) -> tuple[Label, ...]:
    labels: dict[str, Label] = {}
    for column in sorted(np.flatnonzero(strengths > _LEAST_STRENGTH), key=lambda column: -strengths[column]):
        origin = "model" if column >= len(own_tags) else "text" if own_tags[column] else "look-alikes"
        label = Label(names[column], round(float(strengths[column]), 3), origin)
        if origin == "text" or label.name.casefold() not in labels:  # a fact outranks the same guess
            labels[label.name.casefold()] = label
    return tuple(sorted(labels.values(), key=lambda label: -label.strength))[:_MOST_SHOWN]
