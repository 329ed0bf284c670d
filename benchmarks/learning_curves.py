"""Print how quickly each method learns from simulated visitors, as Markdown tables.

    python benchmarks/learning_curves.py SET INDEX

SET is a folder whose labels.csv has a `path` and a `label`, such as apple/Pink-Lady, for each picture. INDEX
holds those pictures; a copy of it takes the clicks. Each word with three kinds or more is a query. Seven
visitors in ten want one of its kinds, the bot wants another, and the other visitors want any but the bot's.

The loop is closed: visitors see 30 results, which the method orders afresh after every few visits. A figure
is the mean average precision of the majority's kind. A click method shows auto's order until the first
click. Visitors of co-click see auto's order, and it is judged with the majority's best-placed picture as
its example, which is left out of the figure. Before any click, that example goes to cosine. The figure for
search-goals is the adjusted Rand index between the goals and the kinds of the wanted pictures.
"""

import argparse
import csv
import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from intently import Hit, Index, IntentlyError
from intently.ranking.known import METHODS
from intently.ranking.method import Need
from simulated import SIMULATORS, Visitors

VISITS = (0, 10, 30, 100, 300)
MAJORITY, DEPTH = 0.7, 300
BETWEEN_ORDERS = 0.25  # the visits that share an order, as a share of those before
GOALS, CO_CLICK = "search-goals", "co-click"
LEARNERS = ["auto", *(name for name, method in METHODS.items() if Need.CLICKS in method.needs), GOALS]


@dataclass(frozen=True)
class Case:
    word: str
    audiences: dict[str, float]  # by label, the majority first
    labels: dict[str, str]  # by file name

    def kind_of(self, hit: Hit) -> str | None:
        return self.labels.get(os.path.basename(hit.location))


def cases_in(folder: Path, rounds: int) -> Iterator[Case]:
    with open(folder / "labels.csv", newline="", encoding="utf-8") as file:
        labels = {Path(row["path"]).name: row["label"] for row in csv.DictReader(file)}
    kinds, random = defaultdict(list), np.random.default_rng(0)
    for label in sorted(set(labels.values())):
        kinds[label.partition("/")[0]].append(label)
    for word, own in [*kinds.items()] * rounds:
        if len(own) >= 3:
            majority, *others, _ = random.permutation(own).tolist()
            yield Case(
                word, {majority: MAJORITY} | dict.fromkeys(others, (1 - MAJORITY) / len(others)), labels
            )


def lacks_clicks(error: IntentlyError) -> bool:
    return Need.CLICKS.value in str(error)


def results(index: Index, word: str, method: str, like: tuple[str, ...] = ()) -> list[Hit]:
    try:
        return list(index.search(word, like=like, method=method, limit=DEPTH))
    except IntentlyError as error:
        if not lacks_clicks(error):
            raise
        return results(index, word, "cosine" if like else "auto", like)


def precision(index: Index, case: Case, method: str, example: str) -> float:
    wanted, like = next(iter(case.audiences)), (example,) if method == CO_CLICK else ()
    hits = [hit for hit in results(index, case.word, method, like) if hit.id not in like]
    ranks = 1 + np.flatnonzero([case.kind_of(hit) == wanted for hit in hits])
    return np.sum(np.arange(1, len(ranks) + 1) / ranks) / ([*case.labels.values()].count(wanted) - len(like))


def agreement(index: Index, case: Case) -> float:
    try:
        goals = index.senses(case.word, method=GOALS)
    except IntentlyError as error:
        if not lacks_clicks(error):
            raise
        return 0.0  # that of one group
    pairs = [(case.kind_of(hit), goal.id) for goal in goals for hit in goal.hits]
    return adjusted_rand_score(*zip(*(pair for pair in pairs if pair[0] in case.audiences), strict=True))


def curve(
    index: Index, case: Case, simulator: str, method: str, seed: int, steps: list[int]
) -> Iterator[float]:
    index.log.forget_all()
    visitors, done = Visitors(SIMULATORS[simulator], case.audiences, case.kind_of, seed), 0
    majority = next(iter(case.audiences))
    example = next(hit.id for hit in results(index, case.word, "auto") if case.kind_of(hit) == majority)
    for visits in steps:
        while done < visits:
            shown = results(index, case.word, "auto" if method in (GOALS, CO_CLICK) else method)
            for _ in range(min(max(int(BETWEEN_ORDERS * done), 5), visits - done)):
                visitors.visit(index, case.word, shown)
                done += 1
        yield agreement(index, case) if method == GOALS else precision(index, case, method, example)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("index", type=Path)
    parser.add_argument("--methods", nargs="+", choices=LEARNERS, default=LEARNERS)
    parser.add_argument("--simulators", nargs="+", choices=SIMULATORS, default=SIMULATORS)
    parser.add_argument("--visits", nargs="+", type=int, default=VISITS)
    parser.add_argument(
        "--rounds", type=int, default=1, help="runs of each word, with the majority drawn afresh"
    )
    asked = parser.parse_args()
    cases, steps = list(cases_in(asked.set, asked.rounds)), sorted(asked.visits)
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(asked.index, Path(scratch, "index"))
        with Index(Path(scratch, "index"), create=False) as index:
            for simulator in asked.simulators:
                print(f"\nSimulated visitors: {simulator}. Means of {len(cases)} queries, by visits.\n")
                print("| Method |", *(f"{visits} |" for visits in steps), "\n|---|" + "--:|" * len(steps))
                for method in asked.methods:
                    curves = [
                        [*curve(index, case, simulator, method, seed, steps)]
                        for seed, case in enumerate(cases)
                    ]
                    print(
                        f"| `{method}` |", *(f"{mean:.2f} |" for mean in np.mean(curves, axis=0)), flush=True
                    )


if __name__ == "__main__":
    main()
