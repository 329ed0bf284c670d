"""Time clicks and senses in a warm process, through the Python API.

    python benchmarks/benchmark_intent.py INDEX WORDS...

Each figure is a median, in milliseconds, for a page of 20. Encoding the words is left out.
"""

import argparse
from collections.abc import Callable
from itertools import count
from statistics import median
from time import perf_counter

from intently import Index

ROUNDS, CLICKS = 7, 8
HEADINGS = ("matches", "search", "again", "space", "click", "click p95", "senses", "k-means")

fresh = count(1)


def milliseconds(call: Callable[..., object], *arguments: object, **options: object) -> float:
    start = perf_counter()
    call(*arguments, **options)
    return 1000 * (perf_counter() - start)


def measure(index: Index, words: str) -> list[float]:
    rounds, clicks = [], []
    for _ in range(ROUNDS):
        # A filter that every picture passes makes the query new to the index.
        one, other = (f"width>=0.{next(fresh):04}" for _ in range(2))
        for where in (one, other):
            index.search(where=where, limit=0)
        search, again = (milliseconds(index.search, words, where=one) for _ in range(2))
        hits = index.search(words, where=one, limit=1000)
        first, *likes = [hit.id for hit in hits[: hits.matches : 1 + hits.matches // (CLICKS + 1)]]
        space = milliseconds(index.search, words, where=one, like=first)
        clicks += [milliseconds(index.search, words, where=one, like=like) for like in likes]
        senses = milliseconds(index.senses, words, where=other, limit=20)
        k_means = milliseconds(index.senses, words, where=other, limit=20, method="kmeans")
        rounds.append((hits.matches, search, again, space, senses, k_means))
    *before, senses, k_means = map(median, zip(*rounds, strict=True))
    return [*before, median(clicks), sorted(clicks)[int(0.95 * len(clicks))], senses, k_means]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index")
    parser.add_argument("words", nargs="+")
    arguments = parser.parse_args()
    with Index(arguments.index, create=False) as index:
        print("words", *HEADINGS, sep="\t")
        for words in arguments.words:
            print(words, *(f"{figure:.1f}" for figure in measure(index, words)), sep="\t")


if __name__ == "__main__":
    main()
