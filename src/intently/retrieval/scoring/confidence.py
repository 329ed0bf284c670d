"""Whether the pictures answer a query at all (M30), how hard it is (M29), and where its matches end.

No trait depends on how many pictures there are or how many match, beyond a little, so one calibration
serves every collection.
"""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, best_first, softmax, unit
from intently.core.vocabulary import Vocabulary
from intently.encoding.calibration import Calibration
from intently.learning.graphs import kernel
from intently.retrieval.scoring.smoothing import VectorsAt

_TOP, _VERY_TOP = 20, 5
_RELATED_WORDS = 30
_LEAST_BREADTH = -1.0
# These put both measures of breadth on one scale, on which everyday nouns lie a little above 0.
_CLOSE_COSINE, _COSINE_STEP, _MANY_KINDS = 0.9, 0.033, 80
_PHRASE_NOUNS, _PHRASE_NARROWING = 3, 0.4
_FAINT_NAME = 0.3
_LEAST_LEAD = 2.0


@dataclass(frozen=True, slots=True)
class Outlook:
    answerable: float = np.inf  # the log-odds that some picture shows what the words mean
    leniency: float = 0.0  # to add to the model's log-odds, so that a match has 0 or more
    difficulty: float | None = None  # the share of reference queries that were easier


def outlook(traits: dict[str, float], calibration: Calibration) -> Outlook:
    answerable, leniency = (
        sum(weight * traits[name] for name, weight in weights.items())
        for weights in (calibration.answerable, calibration.leniency)
    )
    if traits.get("name"):  # a name that fits a portrait no better than other names do is only a guess
        answerable = min(answerable, traits["lead"] - _LEAST_LEAD)
    errors = calibration.errors
    difficulty = np.interp(traits["error"], errors, np.linspace(0, 1, len(errors))) if errors else None
    return Outlook(answerable, leniency, None if difficulty is None else float(difficulty))


def traits_of(
    words: str,
    vector: Floats,
    log_odds: Floats,
    vectors_at: VectorsAt,
    vocabulary: Vocabulary,
    calibration: Calibration,
    usual: Floats | None = None,
) -> dict[str, float]:
    """Describe a query by its words, their vector, and by the model's log-odds for one picture or more.

    If those are mostly of the best pictures, `usual` has a fair sample's.
    """
    best, usual = best_first(log_odds, _TOP), log_odds if usual is None else usual
    top, vectors = log_odds[best], vectors_at(best)
    traits = {
        "one": 1.0,
        "top": top[0],
        "top ten": top[:10].mean(),
        "top z": (top[0] - usual.mean()) / (usual.std() + 1),
        "error": reconstruction_error(vector - vocabulary.mean, vectors - mean_picture(calibration, vectors)),
    }
    if vocabulary.things:
        cosines = vocabulary.cosines(np.vstack([vector, vectors[:_VERY_TOP]]))
        traits["breadth"] = _breadth(words, cosines[0], vocabulary)
        # A near miss is a picture that some other word describes much better.
        rivals = vocabulary.logit_scale * cosines[1:]
        peaks = rivals.max(axis=1)
        traits["rival"] = softmax(top[:_VERY_TOP]) @ (
            peaks + np.log(np.exp(rivals - peaks[:, None]).sum(axis=1))
        )
    if calibration.name_probe is not None and calibration.strangers is not None:
        traits["name"] = np.interp(vector @ calibration.name_probe, (_FAINT_NAME, 1), (0, 1))
        traits["lead"] = vocabulary.logit_scale * ((vector - calibration.strangers) @ vectors[0]).min()
    return {name: float(value) for name, value in traits.items()}


def _breadth(words: str, cosines: Floats, vocabulary: Vocabulary) -> float:
    """A broad word has many close relatives or many kinds, and fits its pictures less well than they do."""

    def closeness(cosines: Floats) -> float:
        return float(np.sort(cosines)[..., -_RELATED_WORDS:].mean() - _CLOSE_COSINE) / _COSINE_STEP

    kinds = vocabulary.kinds_of(words)
    measures = [_LEAST_BREADTH, closeness(cosines), np.log(max(kinds or 0, 1) / _MANY_KINDS)]
    if kinds is None and (" " in words or not words.isascii()):
        # A phrase, or another script, lies far from all English nouns. Its nearest ones stand in for it.
        nearest = vocabulary.vectors(best_first(cosines, _PHRASE_NOUNS))
        measures.append(closeness(vocabulary.cosines(nearest)) - _PHRASE_NARROWING)
    return float(max(measures))


def reconstruction_error(words: Floats, results: Floats) -> float:
    """M29: how far the words lie from a visual query rebuilt from their results. Both come centred."""
    results = unit(results)
    weights = kernel(results)(results, results).sum(axis=1) / np.log2(2 + np.arange(len(results)))
    return float(np.sum((unit(words) - weights / weights.sum() @ results) ** 2))


def resemblance(examples: Floats, vectors: Floats, calibration: Calibration) -> Floats:
    """The log-odds that each of the vectors shows the same kind of thing as one of the examples."""
    mean = mean_picture(calibration, examples)
    # Without the mean, by way of products, since `vectors` may be a whole collection's.
    directions = unit(examples - mean)
    products = vectors @ np.vstack([directions, mean]).T
    lengths = np.sqrt(np.maximum(1 - 2 * products[:, -1] + mean @ mean, 1e-6))
    cosines = (products[:, :-1] - directions @ mean).max(axis=1) / lengths
    evidence: Floats = calibration.example_slope * (cosines - calibration.example_cosine)
    return evidence


def mean_picture(calibration: Calibration, like: Floats) -> Floats:
    return np.zeros_like(like[0]) if calibration.mean_picture is None else calibration.mean_picture
