"""What a check of an index finds."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong in one part, such as "catalogue" or "previews", and what mends it or has done so."""

    part: str
    fault: str
    remedy: str
    is_mended: bool = False


@dataclass(slots=True)
class CheckReport:
    """`unchecked` says what had to be left out, and why."""

    problems: list[Problem] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    @property
    def is_clean(self) -> bool:
        return not self.problems
