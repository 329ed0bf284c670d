"""What a searcher says of attributes."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Statement:
    attribute: str
    comparison: str | None  # "more", "less" or "same". Without one, the attribute is to stand out
