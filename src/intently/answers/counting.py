"""How a query's matches divide by year, folder, site or a column."""

from collections.abc import Sequence
from dataclasses import replace

from intently.answers.questions import Inquiries, Question
from intently.answers.senses import Chosen, inquire
from intently.core.errors import QueryError
from intently.core.limits import MAX_FACETS
from intently.core.results import Count
from intently.ranking.method import Method
from intently.retrieval.filters import Condition, conditions_of, prefixed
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
        own = inquiries.facets.filter_of(name)
        others = tuple(each for each in conditions if name == "folder" or not _chooses(each, own))
        if others not in matching:
            inquiry = inquire(inquiries, replace(question, where=others), method, senses)
            matching[others] = inquiry.search.places_of(inquiries.order(inquiry, method).matching)
        counts[name] = inquiries.facets.counts(name, matching[others])
    return counts


def _chooses(condition: Condition, name: str) -> bool:
    return condition.comparison == "=" and plain_name(prefixed(condition.name)[1]) == prefixed(name)[1]
