"""What a searcher says of attributes."""

from dataclasses import dataclass

from intently.core.example import Example
from intently.core.results import Hit

MORE, LESS, SAME = "more", "less", "same"

MAX_STATEMENTS = 100
MAX_ATTRIBUTES = 16  # different ones in a search, since each costs several encodings
MAX_LISTED_ATTRIBUTES = 500  # in a file of classes, pairs or votes
MAX_ATTRIBUTE_CHARS = 200


@dataclass(frozen=True, slots=True)
class Statement:
    attribute: str
    comparison: str | None = None  # MORE, LESS or SAME. Without one, the attribute is to stand out
    reference: Example | None = None  # without one, a comparison is with the usual match
    step: float = 1.0  # above 1 for "much more", and below for "a little more"
    is_absent: bool = False  # as in "not red"

    @property
    def sign(self) -> int:
        """Which way along the attribute the searcher wants to go."""
        return 0 if self.comparison == SAME else -1 if self.comparison == LESS or self.is_absent else 1

    def __str__(self) -> str:
        return f"{self.comparison or 'not' * self.is_absent} {self.attribute}".strip()


@dataclass(frozen=True, slots=True)
class Classified:
    """A picture, and the class whose list of attributes fits it best."""

    hit: Hit
    name: str
    chance: float  # among the classes that were given
