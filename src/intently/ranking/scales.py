"""How much of an attribute a picture has, by prompts, by the owner's pairs and by pixels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Mask, unit
from intently.core.attributes import Statement
from intently.core.pool import Collection, Pool
from intently.core.query import VECTOR, Query
from intently.imaging.thumbnail import THUMBNAIL
from intently.imaging.tones import colourfulness, lightness
from intently.ranking.whittle import learned

Measure = Callable[[Floats], Floats]

_PROMPTS = (
    ("something that is very {}", "something"),
    ("this is a photo of something {}.", "this is a photo of something."),
)
_TONES: dict[str, tuple[Measure, str, str]] = {  # by name: the measure, and the words for each of its ends
    "bright": (lightness, "bright brightness light lightness", "dark darkness dim"),
    "colourful": (
        colourfulness,
        "colourful colorful colourfulness colorfulness saturated saturation vivid vibrant",
        "muted desaturated drab colourless colorless",
    ),
}
_PIXELS_WEIGHT = 4.0  # against 1 for the words
_PAIRS_WORTH_THE_WORDS = 15


def on_its_scale(statement: Statement) -> tuple[str, int]:
    """The scale's name, and the way to go along it: "darker" and "brighter" share one."""
    for name, (_, high, low) in _TONES.items():
        if statement.attribute in f"{high} {low}".split():
            return name, -statement.sign if statement.attribute in low.split() else statement.sign
    return statement.attribute, statement.sign


@dataclass(frozen=True, slots=True)
class Gauge:
    """One way of measuring an attribute."""

    family: str
    measure: Measure
    weight: float
    direction: Floats | None = None

    @classmethod
    def along(cls, direction: Floats, weight: float) -> "Gauge":
        return cls(VECTOR, lambda vectors: vectors @ direction, weight, direction)


def gauges_of(name: str, query: Query, collection: Collection) -> list[Gauge]:
    measure, high, low = _TONES.get(name, (None, "", ""))
    words = _prompted(name, collection) - (_prompted(low.split()[0], collection) if low else 0)
    gauges = [Gauge.along(unit(words), 1), *([Gauge(THUMBNAIL, measure, _PIXELS_WEIGHT)] if measure else [])]
    for word in high.split() + low.split() or [name]:
        if trained := learned(query, word):
            direction = -trained[0] if word in low.split() else trained[0]
            gauges.append(Gauge.along(direction, trained[1] / _PAIRS_WORTH_THE_WORDS))
    return gauges


def read(gauges: list[Gauge], pool: Pool, usual: Mask, others: Callable[[str], Floats]) -> Floats:
    """Z-scores among the usual candidates: the pool's, and then those of `others`, given by family."""

    def standard(values: Floats) -> Floats:
        known = values[: len(pool)][usual]
        # Where the usual ones are all alike, their differences are noise.
        spread = max(known.std(), values[: len(pool)][pool.has_picture].std() / 4)
        scores: Floats = (values - known.mean()) / spread if spread > 1e-5 else np.zeros_like(values)
        return scores

    readings = (
        each.weight
        * standard(np.append(each.measure(pool.features(each.family)), each.measure(others(each.family))))
        for each in gauges
    )
    return standard(np.sum([*readings], axis=0))


def _prompted(attribute: str, collection: Collection) -> Floats:
    vector = collection.text_vector
    framed = [unit(vector(frame.format(attribute)) - vector(empty)) for frame, empty in _PROMPTS]
    return unit(unit(vector(attribute) - collection.vocabulary.mean) + np.mean(framed, axis=0))
