"""How a query's matches divide by year, folder, site or a column."""

from collections.abc import Sequence
from dataclasses import replace

from intently.answers.intent import Intent, asked
from intently.answers.questions import Inquiries
from intently.answers.senses import inquire
from intently.core.errors import QueryError
from intently.core.limits import MAX_FACETS
from intently.core.results import Count
from intently.ranking.choosing import method_named
from intently.retrieval.concepts.book import Book
from intently.retrieval.corpora.by_concept import odds_in
from intently.retrieval.corpora.filters import CONCEPT, Condition, conditions_of, prefixed
from intently.retrieval.scoring.field import Field
from intently.sources.tables.table import plain_name


def counts_of(
    inquiries: Inquiries, query: str | None, method_name: str, intent: Intent, names: Sequence[str]
) -> dict[str, list[Count]]:
    """A facet's own choices are alternatives, and do not narrow its counts. A folder's lead down."""
    if len(names) > MAX_FACETS:
        raise QueryError(f"results are counted by at most {MAX_FACETS} things at once")
    (question, senses), method = asked(query, intent), method_named(method_name)
    conditions, counts, matching = conditions_of(question.where), {}, {}
    for name in names:
        by_concept = inquiries.book.is_meant_by(name)
        own = CONCEPT if by_concept else inquiries.facets.filter_of(name)
        others = tuple(each for each in conditions if name == "folder" or not _chooses(each, own))
        if others not in matching:
            inquiry = inquire(inquiries, replace(question, where=others), method, senses)
            matching[others] = inquiry.search.allowed_places, inquiries.order(inquiry, method)
        places, order = matching[others]
        if by_concept:
            found = _by_concept(inquiries.book, name, order.matching)
        else:
            found = inquiries.facets.counts(name, order.matching, places)
        counts[name] = [replace(each, is_estimate=order.is_estimate) for each in found]
    return counts


def _by_concept(book: Book, name: str, matching: Field) -> list[Count]:
    """Only the owner's concepts, since each costs a pass over the collection."""
    counts = []
    for entry in book.owned():
        shows = odds_in(book.snapshot, book.named(entry.key))[matching.candidates] >= 0
        count = Field(matching.candidates[shows], matching.weights[shows]).count_groups(
            book.snapshot.candidates.groups
        )
        counts.append(Count(entry.name, count, f"{name}={entry.name}"))
    return sorted((each for each in counts if each.count), key=lambda each: -each.count)


def _chooses(condition: Condition, name: str) -> bool:
    return condition.comparison == "=" and plain_name(prefixed(condition.name)[1]) == prefixed(name)[1]
