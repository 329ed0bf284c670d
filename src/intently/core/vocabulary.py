"""General words for what pictures show, with their vectors in one model's space."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from intently.core.arrays import Floats, Ints, unit

_AXES, _MEANING_AXES = 384, 256
_MEANING_POWER = 0.8
_RARITY_WEIGHT = 0.8


@dataclass(frozen=True)
class Vocabulary:
    """Vectors are kept along their principal axes: half the numbers hold 94% of the variance."""

    things: Sequence[str]  # commonest first
    qualities: Sequence[str]  # such as colours and materials
    mean: Floats
    axes: Floats
    coordinates: Floats  # of the things, and then of the qualities
    logit_scale: float
    kinds: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls, things: Sequence[str], qualities: Sequence[str], vectors: Floats, logit_scale: float
    ) -> "Vocabulary":
        mean = vectors.sum(axis=0) / max(len(vectors), 1)
        axes = np.linalg.svd(vectors - mean, full_matrices=False).Vh[:_AXES]
        return cls(things, qualities, mean, axes, (vectors - mean) @ axes.T, logit_scale)

    def kinds_of(self, words: str) -> int | None:
        """How many things are kinds of this one, as elephants are of animals. None if it is not a thing."""
        word = re.sub("^(an?|the) ", "", " ".join(words.lower().split()))
        singulars = (word.removesuffix(ending) for ending in ("", "s", "es"))
        return max((self.kinds[each] for each in singulars if each in self.kinds), default=None)

    def vectors(self, things: Ints) -> Floats:
        return unit(self.coordinates[things] @ self.axes + self.mean)

    def cosines(self, vectors: Floats) -> Floats:
        """A row for each vector, with its cosine to each of the things."""
        along = vectors @ self.axes.T @ self.coordinates[: len(self.things)].T
        cosines: Floats = along + (vectors @ self.mean)[..., None]
        return cosines

    def likelihoods(self, vectors: Floats) -> Floats:
        """The logarithm of how likely each thing is to be a picture's name, up to a constant."""
        rarities = np.log(np.arange(len(self.things), dtype=np.float32) + 100)
        likelihoods: Floats = self.logit_scale * self.cosines(vectors) - _RARITY_WEIGHT * rarities
        return likelihoods

    def leanings(self, vectors: Floats) -> Floats:
        """By how many log-odds each picture has each quality more than it has the average one."""
        qualities = self.coordinates[len(self.things) :]
        centred = qualities - qualities.sum(axis=0) / max(len(qualities), 1)
        leanings: Floats = self.logit_scale * (vectors @ self.axes.T @ centred.T)
        return leanings

    def meanings(self, vectors: Floats) -> Floats:
        """Stress the directions in which words differ, over those of pose, light and framing."""
        return vectors @ self._stress if self.things else vectors

    @cached_property
    def _stress(self) -> Floats:
        spreads = self.coordinates[:, :_MEANING_AXES].std(axis=0)
        stress: Floats = self.axes[:_MEANING_AXES].T * (spreads / spreads[0]) ** _MEANING_POWER
        return stress
