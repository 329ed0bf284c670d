"""A comparison in words and rows, for the terminal and the report alike."""

from dataclasses import astuple

from intently.evaluation.cases import Task
from intently.evaluation.measures import BY_SCOPE, OVERALL, TEST
from intently.evaluation.results import Comparison, Evaluation, Outcome

_SIGNIFICANT = 0.05

LEGEND = (
    f"p is from a {TEST}; * is below {_SIGNIFICANT}.",
    "Times are for one page, less text encoding: median and p95 when warm, the median first search for some "
    "words, and the slowest of all.",
)

Rows = list[list[str]]  # the first is the header


def summary(evaluation: Evaluation, comparison: Comparison) -> str:
    counts = (
        f"Topics: {comparison.topics:,}. Cases: {len(comparison.cases):,}. "
        f"Documents: {len(evaluation.documents):,}, ranked to a depth of {evaluation.depth:,}."
    )
    clicks = (
        f" No person clicked: each case draws a relevant picture (seed {evaluation.seed}), "
        "which is then neither ranked nor judged."
    )
    if comparison.task is Task.CLICK:
        return counts + clicks
    is_broad = len({case.words for case in comparison.cases}) < comparison.topics
    return counts + " Some topics type the same words, so no method can tell them apart." * is_broad


def hidden_columns(evaluation: Evaluation) -> str:
    return f"Columns hidden from the search: {', '.join(evaluation.hidden)}." if evaluation.hidden else ""


def overall_rows(comparison: Comparison) -> Rows:
    header = ["method", *OVERALL, f"vs {comparison.baseline}", "p", "median ms", "p95", "first", "slowest"]
    return [header] + [
        [
            name,
            *_measures(outcome, OVERALL),
            *_against_baseline(outcome),
            *(f"{each:,.0f}" for each in astuple(outcome.latency_ms)),
        ]
        for name, outcome in comparison.methods.items()
    ]


def scope_rows(comparison: Comparison) -> Rows:
    rows = [[name, *_measures(outcome, BY_SCOPE)] for name, outcome in comparison.methods.items()]
    return [["method", *BY_SCOPE], *rows]


def _measures(outcome: Outcome, names: tuple[str, ...]) -> list[str]:
    return [f"{outcome.measures[name]:.3f}" for name in names]


def _against_baseline(outcome: Outcome) -> list[str]:
    if (p := outcome.p_corrected) is None:
        return ["baseline", ""]
    star = "*" if p < _SIGNIFICANT else " "
    return [f"{outcome.difference:+z.3f}", ("<0.001" if p < 0.001 else f"{p:.3f}") + star]
