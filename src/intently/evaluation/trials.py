"""Running methods on cases, and timing them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter

from intently.core.reports import OnProgress, Progress
from intently.core.results import Hit
from intently.evaluation.cases import Case, Task
from intently.index import Index
from intently.judgments.documents import Documents

_TOP = 10


@dataclass(slots=True)
class Trial:
    """What one method returned."""

    rankings: dict[str, list[str]] = field(default_factory=dict)  # by case, documents
    tops: dict[str, list[Hit]] = field(default_factory=dict)  # by case, the first of them as they were shown
    first_seconds: dict[str, float] = field(default_factory=dict)  # by words
    warm_seconds: list[float] = field(default_factory=list)


def run_trials(
    index: Index,
    documents: Documents,
    task: Task,
    cases: Sequence[Case],
    methods: Sequence[str],
    depth: int,
    progress: OnProgress,
) -> dict[str, Trial]:
    """The methods take turns at each case, so that a busy spell of the machine slows them all."""
    trials = {method: Trial() for method in methods}
    for done, case in enumerate(cases):
        progress(Progress(task.heading, done, len(cases)))
        # Loading the model and encoding the words serve every method, so none is charged with them.
        index.search(case.words, where=documents.where, method="cosine", limit=1)
        like = [documents.hits[case.clicked].id] if case.clicked else []
        for method, trial in trials.items():
            search = partial(index.search, case.words, like=like, where=documents.where, method=method)
            # A page of the usual size is timed, as building a thousand hits would hide the differences.
            if case.words not in trial.first_seconds:
                trial.first_seconds[case.words] = _seconds(index, search)
            trial.warm_seconds.append(_seconds(index, search))
            deep = search(limit=depth + len(case.left_out))
            hits = [hit for hit in deep if documents.name_of(hit) not in case.left_out][:depth]
            trial.rankings[case.id], trial.tops[case.id] = list(map(documents.name_of, hits)), hits[:_TOP]
    return trials


def _seconds(index: Index, search: Callable[[], object]) -> float:
    index.forget_orders()
    start = perf_counter()
    search()
    return perf_counter() - start
