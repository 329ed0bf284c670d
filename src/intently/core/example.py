"""Example pictures, as methods read them."""

from typing import Protocol

from intently.core.arrays import Floats
from intently.core.words import Text


class Example(Protocol):
    """A picture that stands for what is wanted, or not wanted. It need not be in the collection."""

    def features(self, family: str) -> Floats: ...

    def text(self) -> Text: ...
