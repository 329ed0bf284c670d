"""Our measures against trec_eval's."""

import random

import ir_measures
import pytest

from intently.evaluation.measures import BY_SCOPE, OVERALL, measured, scored


def test_every_measure_equals_trec_eval_s():
    chance, names, cases = random.Random(0), list(map(str, range(150))), list(map(str, range(200)))
    grades = {
        case: {name: chance.randint(-1, 3) for name in chance.sample(names, chance.choice([1, 5, 80]))}
        for case in cases
    }
    rankings = {case: chance.sample(names, chance.choice([0, 3, 30, 150])) for case in cases}
    measures = {ir_measures.parse_measure(name.removeprefix("m")): name for name in OVERALL + BY_SCOPE}
    run = {case: scored(ranking) for case, ranking in rankings.items() if ranking}
    theirs, ours = list(ir_measures.iter_calc(list(measures), grades, run)), measured(grades, rankings)
    assert len(theirs) == len(cases) * len(measures)
    assert [ours[each.query_id][measures[each.measure]] for each in theirs] == pytest.approx(
        [each.value for each in theirs]
    )
