"""M4: labels that spread over a visual and a textual graph (Kuo, Cheng, Lin and Hsu, 2012)."""

from collections.abc import Mapping

import numpy as np

from intently.core.arrays import Floats, Ints, best_first, softmax, unit
from intently.core.pool import Pool
from intently.core.results import Label
from intently.learning.graphs import transitions

_NEIGHBOURS, _ROUNDS = 10, 20
_LEAST_STRENGTHS = (0.05, 0.15, 0.15)
_ORIGINS = ("look-alikes", "model", "text")
_LEAST_CHANCE = 0.1


def labels_of(pool: Pool, classes: Mapping[str, Floats]) -> list[tuple[Label, ...]]:
    """Up to three labels for each candidate, from its text, its look-alikes' text, and the model.

    The model gives the vocabulary's chances, and `classes` those of classifiers that were learned.
    """
    from scipy.sparse import csr_array

    collection, words = pool.collection, pool.words
    # What nearly every text in the collection holds, such as the name of its folder, is no label.
    is_tag = pool.background.holding(words.stems).mean(axis=0) < 0.95
    tags = words.holds[:, is_tag]
    names = [spelling for spelling, kept in zip(words.spellings, is_tag, strict=True) if kept]
    columns = {frozenset(collection.stems(name)): column for column, name in enumerate(names)}
    guesses = [*_by_vocabulary(pool), *classes.items()]
    given = np.zeros((len(pool), len(names) + len(guesses)), np.float32)
    given[:, : len(names)] = tags / np.maximum(tags.sum(axis=1, keepdims=True), 1)
    is_guessed = np.zeros(given.shape, bool)
    for name, chances in guesses:  # where the model's word is also a tag, the two add up
        names.append(name)
        column = columns.setdefault(frozenset(collection.stems(name)), len(names) - 1)
        given[:, column] += chances * pool.has_picture
        is_guessed[:, column] |= (chances >= _LEAST_CHANCE) | (column >= tags.shape[1])

    steps = transitions(pool.vectors, _NEIGHBOURS) + transitions(
        unit(words.holds * words.rarities), _NEIGHBOURS
    )
    walk = csr_array(steps / np.maximum(steps.sum(axis=1, keepdims=True), 1))
    strengths = given
    for _ in range(_ROUNDS):
        strengths = (walk @ strengths + given) / 2
    origins = 1 * is_guessed
    origins[:, : tags.shape[1]][tags > 0] = 2
    return [_strongest(row, own, names) for row, own in zip(strengths, origins, strict=True)]


def _by_vocabulary(pool: Pool) -> list[tuple[str, Floats]]:
    vocabulary = pool.collection.vocabulary
    chances = softmax(vocabulary.likelihoods(pool.vectors)) * pool.has_picture[:, None]
    seen = np.flatnonzero(chances.max(axis=0, initial=0) >= _LEAST_CHANCE).tolist()
    return [(vocabulary.things[thing], chances[:, thing]) for thing in seen]


def _strongest(strengths: Floats, origins: Ints, names: list[str]) -> tuple[Label, ...]:
    """Many tags share out their strength thinly, so the strongest label needs less than the others."""
    best = best_first(strengths, len(_LEAST_STRENGTHS)).tolist()
    return tuple(
        Label(names[column], round(float(strengths[column]), 3), _ORIGINS[origins[column]])
        for column, least in zip(best, _LEAST_STRENGTHS, strict=False)
        if strengths[column] > least
    )
