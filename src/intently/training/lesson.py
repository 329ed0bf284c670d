"""What a trainer is given, and what it hands back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from intently.answers.questions import Inquiries
from intently.core.example import Example
from intently.core.pool import Kept
from intently.core.reports import OnProgress
from intently.judgments.documents import Documents, Searchable
from intently.ranking.method import Method
from intently.retrieval.evidence.examples import example_of


@dataclass
class Lesson:
    """One file, and the index whose pictures it names."""

    method: Method  # with any options that followed its name
    location: str
    options: Mapping[str, str]
    index: Searchable
    inquiries: Inquiries
    progress: OnProgress
    notes: list[str] = field(default_factory=list)  # warnings for the owner
    missing: list[str] = field(default_factory=list)  # what the file names and the index lacks

    @cached_property
    def documents(self) -> Documents:
        return Documents(self.index, None)

    def picture(self, cell: str, line: int) -> Example | None:
        """The picture that a cell names by path, URL, key, id or file name. If none, that is reported."""
        origin = f"{self.location}, line {line}"
        for name in self.documents.in_cell(cell, self.location, origin):
            if self.documents.hits[name].preview:
                return self.example(name)
        self.missing.append(cell or origin)
        return None

    def example(self, document: str) -> Example:
        return example_of(self.documents.hits[document].id, self.inquiries.snapshot, self.inquiries.outside)


@dataclass(frozen=True, slots=True)
class Learned:
    arrays: Kept  # which the method then finds in `query.trained`, under its name
    summary: str  # such as "3 attributes from 120 pairs"


@dataclass(frozen=True, slots=True)
class Trainer:
    method: str
    fit: Callable[[Lesson], Learned]
    options: tuple[str, ...] = ()
