"""Re-rank BM25's top 100 on labelled sets, and print the mean average precision before and after.

python benchmarks/benchmark_rerank.py SET... --work FOLDER

A set is a folder with manifest.csv (path, caption), labels.csv (path, label) and cases.jsonl (task, query,
label). Its index is kept in FOLDER. Candidates are given as ids, as bare pictures, and as bare captions.
"""

import argparse
import csv
import json
from collections import defaultdict
from pathlib import Path
from statistics import mean

from intently import Index

DEPTH = 100


def average_precision(hits, relevant):
    ranks = [rank for rank, hit in enumerate(hits, 1) if hit.location in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(relevant)


def measure(folder, index, empty):
    labels, scores = defaultdict(set), defaultdict(list)
    with open(folder / "labels.csv", newline="") as file:
        for row in csv.DictReader(file):
            labels[row["label"]].add(str(folder / row["path"]))
    cases = map(json.loads, (folder / "cases.jsonl").read_text().splitlines())
    for case in (case for case in cases if case["task"] == "keyword"):
        query, relevant = case["query"], labels[case["label"]]
        hits = [hit for hit in index.search(query, method="text", limit=DEPTH) if hit.score > 0]
        scores["BM25"].append(average_precision(hits, relevant))
        ways = {
            "ids": index.rerank(query, [hit.id for hit in hits]),
            "pictures": empty.rerank(query, [Path(hit.location) for hit in hits]),
            "captions": empty.rerank(query, [{"text": hit.caption} for hit in hits]),
        }
        for way, ranked in ways.items():
            scores[way].append(average_precision([hits[each.index] for each in ranked], relevant))
    return {way: mean(values) for way, values in scores.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    arguments = parser.parse_args()
    for folder in map(Path.resolve, arguments.sets):
        with Index(arguments.work / folder.name) as index, Index(arguments.work / "empty") as empty:
            index.add(folder / "manifest.csv")
            print(
                folder.name, *(f"{way} {score:.3f}" for way, score in measure(folder, index, empty).items())
            )
