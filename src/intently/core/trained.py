"""What methods have learned from an owner's judgments."""

from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray


class Trained(Protocol):
    def get(self, name: str) -> dict[str, NDArray[Any]] | None: ...


@dataclass(frozen=True, slots=True)
class TrainReport:
    """What one `train` did."""

    method: str
    summary: str  # what was learned, and from how much
    warnings: list[str]
