"""How much of an attribute a picture has, by prompts, by the owner's pairs and by pixels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Mask, unit
from intently.core.attributes import Statement
from intently.core.example import Example
from intently.core.pool import Collection, Pool
from intently.core.query import VECTOR, Query
from intently.imaging.features.thumbnail import THUMBNAIL
from intently.imaging.features.tones import colourfulness, lightness
from intently.ranking.by_attributes import standing
from intently.ranking.by_attributes.whittle import learned
from intently.ranking.parts.fitted import fitted
from intently.ranking.parts.likeness import stacked

Measure = Callable[[Floats], Floats]

_PROMPTS = (
    ("something that is very {}", "something"),
    ("this is a photo of something {}.", "this is a photo of something."),
)
_TONES: dict[str, Measure] = {"bright": lightness, "colourful": colourfulness}
# Words for either end of those.
_ENDS = {
    word: (name, sign)
    for name, sign, words in (
        ("bright", 1, "bright brightness light lightness"),
        ("bright", -1, "dark darkness dim"),
        ("colourful", 1, "colourful colorful colour color saturated saturation vivid vibrant"),
        ("colourful", -1, "muted desaturated drab colourless colorless"),
    )
    for word in words.split()
}

_PIXELS_WEIGHT = 4.0  # against 1 for the model
_VOTES_WEIGHT = 2.0  # against 1 for the prompts
_PIXELS_BLUR, _PROMPTS_BLUR = 0.4, 1.5


def on_its_scale(statement: Statement) -> tuple[str, int]:
    """The scale's name, and the way to go along it: "darker" and "brighter" share one."""
    name, sign = _ENDS.get(statement.attribute, (statement.attribute, 1))
    return name, sign * statement.sign


@dataclass(frozen=True, slots=True)
class Scale:
    directions: Floats  # in the model's space: the prompts', and then the trained one, if any
    weights: Floats
    tone: Measure | None

    @classmethod
    def named(cls, name: str, query: Query, collection: Collection) -> "Scale":
        words, tone = prompted(name, collection), _TONES.get(name)
        voted = fitted(query.trained, standing.NAME, collection)
        classifiers = (
            dict(
                zip(voted["attributes"][voted["has_svm"]], voted["directions"][voted["has_svm"]], strict=True)
            )
            if voted
            else {}
        )
        for word in [word for word, (scale, _) in _ENDS.items() if scale == name] or [name]:
            sign = _ENDS.get(word, (name, 1))[1]
            if trained := learned(query, collection, word):
                return cls(np.stack([words, sign * trained["direction"]]), trained["trusts"], tone)
            if word in classifiers:
                return cls(
                    np.stack([words, sign * unit(classifiers[word])]),
                    np.array([1, _VOTES_WEIGHT], np.float32),
                    tone,
                )
        return cls(words[None], np.ones(1, np.float32), tone)

    @property
    def blur(self) -> float:
        """By about how many standard deviations it and a person may disagree."""
        return _PIXELS_BLUR if self.tone else _PROMPTS_BLUR / float(np.sqrt(max(self.weights.max(), 1)))

    def read(self, pool: Pool, usual: Mask, examples: Sequence[Example]) -> Floats:
        """Z-scores among the usual candidates, for the pool and then for the examples."""

        def measured(measure: Measure, family: str) -> Floats:
            rows = [pool.features(family), *([stacked(examples, family)] if examples else [])]
            return standard(np.concatenate([measure(each) for each in rows]))

        def standard(values: Floats) -> Floats:
            own = values[: len(pool)]
            # Where the usual ones are all alike, their differences are noise.
            spread = np.maximum(own[usual].std(axis=0), own[pool.has_picture].std(axis=0) / 4)
            scores: Floats = (values - own[usual].mean(axis=0)) / np.where(spread > 1e-4, spread, np.inf)
            return scores

        values = standard(measured(lambda vectors: vectors @ self.directions.T, VECTOR) @ self.weights)
        return standard(values + _PIXELS_WEIGHT * measured(self.tone, THUMBNAIL) if self.tone else values)


def prompted(attribute: str, collection: Collection) -> Floats:
    """The direction of an attribute, from a few phrasings less what they would say without it."""
    vector = collection.text_vector
    framed = [unit(vector(frame.format(attribute)) - vector(empty)) for frame, empty in _PROMPTS]
    return unit(unit(vector(attribute) - collection.vocabulary.mean) + np.mean(framed, axis=0))
