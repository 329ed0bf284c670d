"""What methods have learned from an owner's judgments."""

from typing import Any, Protocol

from numpy.typing import NDArray


class Trained(Protocol):
    def get(self, name: str) -> dict[str, NDArray[Any]] | None: ...
