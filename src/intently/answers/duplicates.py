"""The collection's copies and near-copies."""

from intently.answers.questions import Inquiries
from intently.core.reports import OnProgress
from intently.core.results import Hit
from intently.retrieval.copies import copy_groups
from intently.retrieval.corpora.filters import Where
from intently.retrieval.hits import grouped_hits


def duplicates_of(
    inquiries: Inquiries, where: Where | None, against: Where | None, progress: OnProgress
) -> list[tuple[Hit, ...]]:
    snapshot = inquiries.snapshot
    here = snapshot.allowed_places(inquiries.conditions(where))
    there = None if against is None else snapshot.allowed_places(inquiries.conditions(against))
    return grouped_hits(snapshot, copy_groups(snapshot, here, there, progress))
