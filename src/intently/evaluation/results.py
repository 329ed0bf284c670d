"""What an evaluation returns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean, median
from typing import Any

import numpy as np

from intently.core.reports import AddReport
from intently.core.results import Hit
from intently.evaluation.cases import Case, Task
from intently.evaluation.measures import BY_SCOPE, OVERALL, TEST, holm, measured, paired_p
from intently.evaluation.trials import Trial


@dataclass(frozen=True, slots=True)
class Latency:
    """Milliseconds for a page of results."""

    median: float  # this and p95 are of searches for words that the method has met before
    p95: float
    first: float  # the median of first searches for some words
    slowest: float


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one method did. The baseline has no `difference` in mAP, and no p."""

    measures: dict[str, float]
    difference: float | None
    p: float | None
    p_corrected: float | None
    latency_ms: Latency
    by_case: dict[str, dict[str, float]] = field(repr=False)
    trial: Trial = field(repr=False)


@dataclass(frozen=True, slots=True)
class Comparison:
    """One task's table, in which all methods had the same cases."""

    task: Task
    baseline: str
    cases: list[Case] = field(repr=False)
    methods: dict[str, Outcome]  # highest mAP first

    @property
    def topics(self) -> int:
        return len({case.topic for case in self.cases})


@dataclass(frozen=True, slots=True)
class Evaluation:
    title: str
    index: str
    model: str | None
    depth: int
    seed: int
    tasks: dict[str, Comparison]
    notes: list[str]
    hidden: list[str]  # columns that were kept from the search
    missing: list[str]  # judged, but not in the index
    documents: dict[str, Hit] = field(repr=False)
    added: AddReport | None = field(repr=False)  # None if the index is the user's own

    def as_dict(self) -> dict[str, Any]:
        """All but the rankings and judgments, ready for JSON."""
        plain = _picked(self, "title", "index", "model", "depth", "seed", "notes", "hidden", "missing")
        tasks = {name: _as_dict(comparison) for name, comparison in self.tasks.items()}
        return plain | {"documents": len(self.documents), "test": TEST, "tasks": tasks}


def compared(task: Task, cases: list[Case], trials: dict[str, Trial], baseline: str) -> Comparison:
    grades = {case.id: case.grades for case in cases}
    values = {name: measured(grades, trial.rankings) for name, trial in trials.items()}
    precisions = {name: _by_topic(cases, by_case) for name, by_case in values.items()}
    p = {name: paired_p(precisions[name], precisions[baseline]) for name in trials if name != baseline}
    corrected = holm(p)
    outcomes = {
        name: Outcome(
            {
                measure: fmean(each[measure] for each in values[name].values())
                for measure in OVERALL + BY_SCOPE
            },
            fmean(precisions[name]) - fmean(precisions[baseline]) if name in p else None,
            p.get(name),
            corrected.get(name),
            _latency(trials[name]),
            values[name],
            trials[name],
        )
        for name in sorted(trials, key=lambda name: -fmean(precisions[name]))
    }
    return Comparison(task, baseline, cases, outcomes)


def _by_topic(cases: Sequence[Case], by_case: dict[str, dict[str, float]]) -> list[float]:
    """The clicks of one topic are not independent, so the test takes their mean."""
    precisions = defaultdict(list)
    for case in cases:
        precisions[case.topic].append(by_case[case.id]["mAP"])
    return list(map(fmean, precisions.values()))


def _latency(trial: Trial) -> Latency:
    warm, first = trial.warm_seconds, list(trial.first_seconds.values())
    seconds = (median(warm), float(np.percentile(warm, 95)), median(first), max(warm + first))
    return Latency(*(1000 * each for each in seconds))


def _as_dict(comparison: Comparison) -> dict[str, Any]:
    return {
        "baseline": comparison.baseline,
        "simulated_clicks": comparison.task is Task.CLICK,
        "topics": comparison.topics,
        "cases": [_picked(case, "id", "topic", "words", "clicked") for case in comparison.cases],
        "methods": {
            name: _picked(outcome, "measures", "difference", "p", "p_corrected", "by_case")
            | {"latency_ms": asdict(outcome.latency_ms)}
            for name, outcome in comparison.methods.items()
        },
    }


def _picked(record: object, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
