"""How many answers a concept needs, by each asker and by random questions. The answers are simulated.

python benchmarks/concept_labels.py SET... --work FOLDER

A set is a folder with images and a labels.csv of path and label; `CONCEPTS` says which labels make a concept.
Half of its pictures may be asked about, and average precision is measured on the other half. Every asker
teaches the same classifier from the same start: the name as the prompt, or a name that says nothing.
"""

import argparse
import csv
import json
import re
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from intently import Index

LEVELS = (0.5, 0.7, 0.9)
ROUND, BUDGET = 5, 150
RANDOM_RUNS = 5
NO_NAME = "my set"
ASKERS = ("auto", "svm-feedback", "active", "concept-svm")

_SCENES = {
    **{name: name for name in ("coast", "forest", "highway", "inside city", "mountain", "street")},
    "open country": "opencountry",
    "tall building": "tallbuilding",
}
_FASHION = {
    "for women": "/Women ",
    "black": " Black$",
    "brown": " Brown$",
    "purple": " Purple$",
    "blue shirt": "^shirts/Men Blue",
    "women's watch": "^watches/Women",
    "men's wallet": "^wallets/Men",
    "Nike shoes": "^nike ",
    "Puma watch": "^puma watches",
    "Baggit wallet": "^baggit ",
    "Genesis shirt": "^genesis ",
    "Benetton top": "^united tops",
}
CONCEPTS = {"scenes": _SCENES, "fashion": _FASHION}  # by name, a pattern for its labels


def average_precision(scores: np.ndarray, truth: np.ndarray) -> float:
    found = truth[np.argsort(-scores, kind="stable")]
    return float((np.cumsum(found) / np.arange(1, len(found) + 1))[found].mean())


class Trial:
    """One set, split into the half that is asked about and the half that is measured."""

    def __init__(self, folder: Path, work: Path) -> None:
        labels = defaultdict(list)
        with (folder / "labels.csv").open() as file:
            for row in csv.DictReader(file):
                labels[str((folder / row["path"]).resolve())].append(row["label"])
        halves = np.random.default_rng(0).permutation(len(labels)) % 2
        with (manifest := work / f"{folder.name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("path", "half"), *zip(labels, halves, strict=True)])
        self.index = Index(work / folder.name)
        self.index.add(manifest)
        self.asked, held_out = (
            {
                hit.id: labels[hit.location]
                for hit in self.index.search(where=f"half={half}", limit=len(labels))
            }
            for half in (0, 1)
        )
        self.held_out = {id: own for id, own in held_out.items() if id not in self.asked}

    def curve(self, prompt: str, pattern: str, asker: str, seed: int = 0) -> list[tuple[float, ...]]:
        """After each round: average precision, and the matches that the chances expect over the true ones."""
        concepts, name = self.index.concepts, "trial"
        wanted = {
            id
            for id, own in (self.asked | self.held_out).items()
            if any(map(re.compile(pattern).search, own))
        }
        truth = np.array([id in wanted for id in self.held_out])
        shuffled, points = np.random.default_rng(seed).permutation(list(self.asked)).tolist(), []
        concepts.add(name, prompt)
        for given in range(0, BUDGET + 1, ROUND):
            chances = concepts.chances(name)
            held = np.array([chances[id][name] for id in self.held_out])
            points.append((average_precision(held, truth), held.sum() / truth.sum()))
            if points[-1][0] >= LEVELS[-1]:
                break
            if asker == "random":
                ids = set(shuffled[given : given + ROUND])
            else:
                ids = {hit.id for hit in concepts.ask(name, ROUND, asker, where="half=0")}
            concepts.answer(name, yes=sorted(ids & wanted), no=sorted(ids - wanted))
        concepts.remove(name)
        return points


def needed(curves: list[list[tuple[float, ...]]], level: float) -> float:
    """The median number of answers after which the level is first reached; infinite beyond the budget."""
    firsts = [
        next((ROUND * n for n, point in enumerate(each) if point[0] >= level), np.inf) for each in curves
    ]
    return float(np.median(firsts))


def report(results: dict[tuple[str, str, str], dict[str, list]], askers: list[str]) -> None:
    print(f"Answers to reach {' / '.join(map(str, LEVELS))}; - is more than {BUDGET}.\n")
    print("| Set | Start | Concept | Prompt alone |", " | ".join(["random", *askers]), "|")
    print("|---" * (5 + len(askers)) + "|")
    for (name, start, concept), runs in results.items():
        cells = (" / ".join(f"{needed(curves, level):.0f}" for level in LEVELS) for curves in runs.values())
        print(
            f"| {name} | {start} | {concept} | {runs['random'][0][0][0]:.2f} |",
            " | ".join(cells).replace("inf", "-"),
            "|",
        )
    print("\nOf the levels that need answers and that some asker reaches: those reached with at most half of")
    print(
        f"random's answers, and all answers over random's. A level not reached counts as {BUDGET + ROUND}.\n"
    )
    print("| Set | Start | Levels |", " | ".join(askers), "|\n" + "|---" * (3 + len(askers)) + "|")
    for group in dict.fromkeys(key[:2] for key in results):
        own = [runs for key, runs in results.items() if key[:2] == group]
        counts = np.array(
            [[needed(each, level) for each in runs.values()] for runs in own for level in LEVELS]
        )
        counts = counts[(counts[:, 0] > 0) & np.isfinite(counts).any(axis=1)].clip(max=BUDGET + ROUND).T
        cells = (
            f"{(each <= counts[0] / 2).sum()}; {each.sum() / counts[0].sum():.2f}" for each in counts[1:]
        )
        print(f"| {' | '.join(group)} | {counts.shape[1]} |", " | ".join(cells), "|")
    ratios = [curve[-1][1] for runs in results.values() for curve in runs[askers[0]] if len(curve) > 1]
    print(
        f"\nExpected over true matches when {askers[0]} stops, by quartile:",
        np.quantile(ratios, [0.25, 0.5, 0.75]).round(2),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the indexes and the curves")
    parser.add_argument("--askers", nargs="+", default=list(ASKERS))
    given, results = parser.parse_args(), {}
    given.work.mkdir(parents=True, exist_ok=True)
    for folder in given.sets:
        trial = Trial(folder, given.work)
        for start, (concept, pattern) in product(("name", "no name"), CONCEPTS[folder.name].items()):
            prompt, runs = concept if start == "name" else NO_NAME, {}
            for asker in ("random", *given.askers):
                kept = given.work / f"{folder.name}, {start}, {concept}, {asker}.json"
                if not kept.exists():
                    seeds = range(RANDOM_RUNS if asker == "random" else 1)
                    kept.write_text(json.dumps([trial.curve(prompt, pattern, asker, seed) for seed in seeds]))
                runs[asker] = json.loads(kept.read_text())
            results[folder.name, start, concept] = runs
    report(results, given.askers)


if __name__ == "__main__":
    main()
