"""Measures of rankings, as trec_eval defines them, and of the differences between methods."""

from collections.abc import Mapping, Sequence

import numpy as np

from intently.core.arrays import Ints

SCOPES = range(10, 101, 10)  # M37
OVERALL = ("mAP", "nDCG", "nDCG@10")
BY_SCOPE = tuple(f"P@{scope}" for scope in SCOPES)
TEST = "two-sided paired t-test of average precision by topic, with Holm's correction"


def scored(ranking: Sequence[str]) -> dict[str, int]:
    """Strictly falling scores, since trec_eval ignores ranks and orders ties by name."""
    return {name: len(ranking) - position for position, name in enumerate(ranking)}


def measured(
    grades: Mapping[str, dict[str, int]], rankings: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, float]]:
    """By case, each measure. Tests compare them with trec_eval's, which has no wheel for Linux on Arm."""
    return {case: _measures(judged, rankings.get(case, ())) for case, judged in grades.items()}


def _measures(grades: dict[str, int], ranking: Sequence[str]) -> dict[str, float]:
    gains, ideal = (
        np.array([max(grades.get(name, 0), 0) for name in ranking]),
        np.sort([*grades.values()])[::-1],
    )
    ranks, ideal = np.flatnonzero(gains) + 1, ideal[ideal > 0]
    if not len(ranks):
        return dict.fromkeys(OVERALL + BY_SCOPE, 0.0)
    precision = (np.arange(1, len(ranks) + 1) / ranks).sum() / len(ideal)
    gained = (_discounted(gains[:depth]) / _discounted(ideal[:depth]) for depth in (None, 10))
    by_scope = ((ranks <= scope).sum() / scope for scope in SCOPES)
    return dict(zip(OVERALL + BY_SCOPE, map(float, (precision, *gained, *by_scope)), strict=True))


def _discounted(gains: Ints) -> float:
    return float((gains / np.log2(np.arange(len(gains)) + 2)).sum())


def paired_p(ours: Sequence[float], theirs: Sequence[float]) -> float:
    from scipy.stats import ttest_1samp

    differences = np.subtract(ours, theirs).round(9)
    if np.ptp(differences):
        return float(ttest_1samp(differences, 0).pvalue)
    # Without variance there is no t. This is the chance that all the differences have one sign.
    return 0.5 ** (len(differences) - 1) if differences.any() else 1.0


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    corrected, highest = {}, 0.0
    for done, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[name] = highest = max(highest, min(1.0, (len(p_values) - done) * p_values[name]))
    return corrected
