"""Concepts, which an owner teaches or a prompt defines."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from intently.core.arrays import Floats, Mask
from intently.core.reports import Skipped
from intently.core.visits import folded

NO_CONCEPT = "none"  # as a searcher's choice, it keeps the words from choosing one
SAME_VECTOR = 0.9999  # the cosine from which an answer about one picture holds for another

_SUREST = 30.0


class Concept(Protocol):
    """Equal concepts compare equal, so that their orders are kept."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> Hashable:
        """Within one collection, equal only for the same concept with the same answers."""

    @property
    def is_manual(self) -> bool:
        """Or the words chose it."""

    @property
    def answers(self) -> Mask:
        """For each picture that the owner has answered about, the oldest first, whether it was yes."""

    def features(self, family: str) -> Floats:
        """A row for each of those pictures."""

    def log_odds(self, vectors: Floats) -> Floats:
        """That each picture shows it."""


@dataclass(frozen=True, slots=True)
class ConceptSummary:
    name: str
    prompt: str  # the words by which the model knows it before any answer
    opposite: str  # and those for what lacks it, if any
    yes: int
    no: int
    skipped: int
    is_starter: bool
    waiting: int = 0  # yeses and noes about pictures that are removed, hidden or not yet added


@dataclass(frozen=True, slots=True)
class Link:
    """A weight that the owner has set, from 0 to 1."""

    keyword: str
    concept: str
    weight: float


@dataclass(slots=True)
class LabelReport:
    """What came of reading a table of answers."""

    answers: int = 0
    concepts: list[str] = field(default_factory=list)
    waiting: int = 0  # answers about pictures that the index lacks, which count once those are added
    skipped: list[Skipped] = field(default_factory=list)


def key_of(name: str) -> str:
    """Names that differ only in case and spacing are one."""
    return folded(str(name))


def log_chance(log_odds: Floats) -> Floats:
    """Chances multiply, so these add."""
    logarithms: Floats = -np.logaddexp(0, -log_odds.clip(-_SUREST, _SUREST).astype(float))
    return logarithms
