"""How a query's matches divide by year, folder, site or a column."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from intently.answers.questions import Inquiries, Question
from intently.answers.senses import Chosen, inquire
from intently.core.arrays import Mask
from intently.core.errors import QueryError
from intently.core.limits import MAX_FACETS
from intently.core.results import Count
from intently.ranking.method import Method
from intently.retrieval.book import Book
from intently.retrieval.by_concept import odds_in
from intently.retrieval.filters import CONCEPT, Condition, conditions_of, prefixed
from intently.sources.tables.table import plain_name


def counts_of(
    inquiries: Inquiries,
    question: Question,
    method: Method,
    senses: Chosen | Sequence[Chosen] | None,
    names: Sequence[str],
) -> dict[str, list[Count]]:
    """A facet's own choices are alternatives, and do not narrow its counts. A folder's lead down."""
    if len(names) > MAX_FACETS:
        raise QueryError(f"results are counted by at most {MAX_FACETS} things at once")
    conditions, counts, matching = conditions_of(question.where), {}, {}
    for name in names:
        by_concept = inquiries.book.is_meant_by(name)
        own = CONCEPT if by_concept else inquiries.facets.filter_of(name)
        others = tuple(each for each in conditions if name == "folder" or not _chooses(each, own))
        if others not in matching:
            inquiry = inquire(inquiries, replace(question, where=others), method, senses)
            matching[others] = inquiry.search.places_of(inquiries.order(inquiry, method).matching)
        count = partial(_by_concept, inquiries.book) if by_concept else inquiries.facets.counts
        counts[name] = count(name, matching[others])
    return counts


def _by_concept(book: Book, name: str, places: Mask) -> list[Count]:
    """Only the owner's concepts, since each costs a pass over the collection."""
    candidates, counts = book.snapshot.candidates, []
    inside = candidates.any(places)
    for entry in book.owned():
        groups = candidates.groups[inside & (odds_in(book.snapshot, book.named(entry.key)) >= 0)]
        counts.append(Count(entry.name, len(np.unique(groups)), f"{name}={entry.name}"))
    return sorted((each for each in counts if each.count), key=lambda each: -each.count)


def _chooses(condition: Condition, name: str) -> bool:
    return condition.comparison == "=" and plain_name(prefixed(condition.name)[1]) == prefixed(name)[1]
