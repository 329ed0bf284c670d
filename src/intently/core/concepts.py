"""Concepts, which an owner teaches or a prompt defines."""

from typing import Protocol


class Concept(Protocol):
    """Equal concepts compare equal, so that their orders are kept."""

    @property
    def name(self) -> str: ...

    @property
    def is_manual(self) -> bool:
        """Or the words chose it."""
