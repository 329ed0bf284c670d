"""Print how well dominance classifies and searches `scenes`, untrained and trained on simulated votes.

    python benchmarks/attribute_dominance.py SET INDEX

A class has or lacks each attribute of attribute_truth.py, and the attribute stands out by as much as the
class differs from the average. Six simulated voters judge each pair of a class's attributes, and the one
that stands out more wins with the chance sigmoid(2 × difference). Ten times, four classes are drawn and half
of their pictures are trained on. The other half ("seen") and the other classes ("unseen") are then each
classified among their own four. A search names a class's first three attributes, and is judged by average
precision on the pictures that were not trained on.
"""

import argparse
import csv
import shutil
import tempfile
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from attribute_truth import Truth, truth_of
from intently import Index
from intently.core.arrays import sigmoid

SPLITS, VOTERS, NAMED = 10, 6, 3

Lists = dict[str, dict[str, float]]  # by class, how much each attribute or absence stands out, most first


def lists_of(truth: Truth) -> Lists:
    lists = {}
    for label in sorted(set(truth.labels)):
        means = truth.amounts[np.array(truth.labels) == label].mean(axis=0)
        order = np.argsort(-np.abs(means))
        lists[label] = {"not " * int(means[at] < 0) + truth.attributes[at]: abs(means[at]) for at in order}
    return lists


def write_votes(path: Path, lists: Lists, members: dict[str, str], random: np.random.Generator) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["category", "more", "less", "votes", "picture"])
        writer.writerows([label, "", "", "", id] for id, label in members.items())
        for label in sorted(set(members.values())):
            for one, other in combinations(own := lists[label], 2):
                won = random.binomial(VOTERS, sigmoid(2 * (own[one] - own[other])))
                writer.writerows([[label, one, other, won, ""], [label, other, one, VOTERS - won, ""]])


def figures(index: Index, lists: Lists, labels: dict[str, str], method: str, among: list[str]) -> list[float]:
    """The accuracy, and the mean average precision. `labels` are those of the pictures that count."""
    classes, precisions = {name: list(lists[name]) for name in among}, []
    found = index.classify(classes, ordered=method == "dominance")
    right = [each.name == labels[each.hit.id] for each in found if labels.get(each.hit.id) in classes]
    for name, own in classes.items():
        hits = index.search(attributes=own[:NAMED], method=method, limit=len(found))
        wanted = [labels[hit.id] == name for hit in hits if hit.id in labels]
        precisions.append(average_precision_score(wanted, -np.arange(len(wanted))))
    return [np.nan if method == "auto" else np.mean(right), np.mean(precisions)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("index", type=Path)
    said, random, found = parser.parse_args(), np.random.default_rng(1), defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Index(shutil.copytree(said.index, f"{scratch}/index")) as index,
    ):
        lists = lists_of(truth := truth_of(said.set, index))
        labels = {hit.id: label for hit, label in zip(truth.hits, truth.labels, strict=True)}
        for _ in range(SPLITS):
            halves = [half.tolist() for half in np.array_split(random.permutation(list(lists)), 2)]
            members = {
                id: label for id, label in labels.items() if label in halves[0] and random.random() < 0.5
            }
            rest = {id: label for id, label in labels.items() if id not in members}
            write_votes(votes := Path(scratch, "votes.csv"), lists, members, random)
            index.untrain("dominance")
            for state, methods in (("", ["dominance:ordered=no"]), (", untrained", []), (", trained", [])):
                if state == ", trained":
                    index.train("dominance", votes)
                for method in methods or ["dominance", "auto"]:
                    found[method + state].append(
                        [figures(index, lists, rest, method, each) for each in halves]
                    )
    print(
        "| Method | Accuracy, seen | Search, seen | Accuracy, unseen | Search, unseen |\n" + "|---" * 5 + "|"
    )
    for name, own in found.items():
        cells = ("" if np.isnan(each) else f"{each:.3f}" for each in np.mean(own, axis=0).ravel())
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
