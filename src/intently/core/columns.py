"""What the owner says about a table's columns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Columns:
    """The roles of a table's columns. The index remembers them for that table.

    A role left at None stays as it was said before, or else follows from the column names.
    An empty value gives the role to no column.
    """

    text: Sequence[str] | None = None  # searched
    private: Sequence[str] | None = None  # never searched or shown, but filters may use them
    date: str | None = None
    link: str | None = None  # to the owner's record
    key: str | None = None  # the owner's id; results are one per key
    path: str | None = None  # names each row's picture
    day_first: bool | None = None  # whether 01/02/2024 is in February

    def said(self) -> dict[str, Any]:
        return {role: value for role, value in asdict(self).items() if value is not None}

    def over(self, earlier: "Columns") -> "Columns":
        return Columns(**earlier.said() | self.said())
