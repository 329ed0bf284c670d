"""Measures of rankings, as trec_eval defines them, and of the differences between methods."""

from collections.abc import Mapping, Sequence

import numpy as np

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
    """By case, each measure."""
    import ir_measures

    names = {ir_measures.parse_measure(name.removeprefix("m")): name for name in OVERALL + BY_SCOPE}
    values = {case: dict.fromkeys(names.values(), 0.0) for case in grades}
    run = {case: scored(ranking) for case, ranking in rankings.items() if ranking}
    for metric in ir_measures.iter_calc(list(names), dict(grades), run):
        values[metric.query_id][names[metric.measure]] = metric.value
    return values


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
