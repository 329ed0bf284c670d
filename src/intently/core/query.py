"""What a searcher has asked for."""

from dataclasses import dataclass
from enum import Enum, auto

from intently.core.attributes import Statement
from intently.core.clicks import Clicks
from intently.core.concepts import Concept
from intently.core.example import Example
from intently.core.region import Region
from intently.core.trained import Trained

VECTOR = "vector"  # the family of features that holds the encoder's output
PALETTE = "palette"  # and the one that holds a picture's colours


@dataclass(frozen=True, slots=True)
class Query:
    words: str = ""  # what is wanted, without quotes and excluded words
    like: tuple[Example, ...] = ()
    unlike: tuple[Example, ...] = ()
    ticked: tuple[Example, ...] = ()  # the covers of the senses that were chosen
    shows_senses: bool = True  # on its first page; a caller with an order of its own has not asked for that
    clicks: Clicks | None = None  # those of earlier visitors, if there are any
    region: Region | None = None  # its crop is then the first like
    statements: tuple[Statement, ...] = ()
    concept: Concept | None = None
    trained: Trained | None = None


class Stage(Enum):
    """How the first stage picks the pool."""

    HYBRID = auto()  # by text and by the model's reading of the words
    TEXT = auto()  # by BM25F on the words as typed
    SYNONYMS = auto()  # by BM25F with synonyms too
    SIMILARITY = auto()  # by the model's reading of the words
    EXAMPLES = auto()  # by likeness to the nearest example
    LISTING = auto()  # in the order of indexing
    EVERYTHING = auto()  # the same, and not cut
