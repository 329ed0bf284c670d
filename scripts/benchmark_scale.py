"""Measure searches of one index through the Python API, such as one that generate_index.py made.

    python scripts/benchmark_scale.py INDEX [--queries 200]

The queries are seeded: words of the general vocabulary, and runs of one to three words from captions. Each is
new to the process, but its words are encoded beforehand. Exact searches judge every picture.
"""

import argparse
import random
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from generate_index import DAYS, FOLDERS, ROOT, SHELVES
from intently import Index
from intently.core import limits

FILTERS = {
    "a column (1 in 40)": lambda pick: f"shelf=shelf {pick(SHELVES)}",
    "a folder (1 in 2,000)": lambda pick: f"folder={ROOT}/room {(box := pick(FOLDERS)) % 10}/box {box}",
    "a date and a price": lambda pick: [f"date>={2000 + pick(DAYS // 365)}", f"price<{50 + pick(450)}"],
}


def queries_of(index: Index, count: int, seed: int) -> list[str]:
    chance, things = random.Random(seed), index._model.vocabulary().things[:2000]
    captions = [hit.caption.lower().split() for hit in index.search(limit=1000) if hit.caption]
    found = dict.fromkeys(chance.sample(things, count // 2))
    while len(found) < count:
        words = chance.choice(captions)
        start = chance.randrange(len(words))
        found[" ".join(words[start : start + chance.randint(1, 3)]).strip('-"')] = None
    return chance.sample(list(found), count)


def timings(index: Index, queries: list[str]) -> dict[str, list[float]]:
    """Milliseconds, by what was asked."""
    times, chance = defaultdict(list), random.Random(0)

    @contextmanager
    def timed(name):
        start = time.perf_counter()
        yield
        times[name].append(1000 * (time.perf_counter() - start))

    for number, query in enumerate(queries):
        index._model.text_vector(query)
        with timed("search"):
            hits = index.search(query)
        for name, where in FILTERS.items():
            with timed(f"search, filtered by {name}"):
                index.search(query, where=where(chance.randrange))
        with timed("next page"):
            index.search(query, offset=20)
        with timed("counts by year, folder and site"):
            index.counts(query)
        with timed("suggestions"):
            index.suggest(query[:3])
        if hits.matches < 500:  # so that all sizes of index do about the same work
            continue
        with timed("senses"):
            index.senses(query, limit=8)
        for name in ("first click", "later click", "later click"):
            with timed(name):
                index.search(query, like=chance.choice(hits).id)
        with timed("by example alone"):
            index.search(like=chance.choice(hits).id)
        if number % 4 == 0:
            with timed("newest first"):
                index.search(query, sort="newest")
    return times


def recalls(folder: Path, queries: list[str]) -> dict[str, list[float]]:
    """The share of an exact search's first 100 that a usual one has, and how far its count is out."""
    chance, found = random.Random(0), defaultdict(list)
    with Index(folder) as index, Index(folder) as exact:
        for query in queries:
            where = chance.choice(list(FILTERS.values()))(chance.randrange)
            for name, asked in {
                "cosine": {"method": "cosine"},
                "first stage": {},
                "filtered": {"where": where},
            }.items():
                usual = first_hundred(index, query, **asked)
                with patch.object(limits, "SHORTLIST", 1 << 40):
                    best = first_hundred(exact, query, **asked)
                found[f"recall@100, {name}"].append(len(usual[0] & best[0]) / max(len(best[0]), 1))
                if name == "first stage" and best[1]:
                    found["error of the number of matches"].append(abs(usual[1] / best[1] - 1))
    return found


def first_hundred(index: Index, query: str, method: str = "auto", where=None) -> tuple[set[int], int]:
    from intently.answers.order import Order
    from intently.answers.questions import Question
    from intently.ranking import method_named

    inquiry = index._current().open(Question(query, where=where), method_named(method))
    matches = Order(inquiry.search, inquiry.pool, inquiry.pool.prior).matches
    return set(inquiry.pool.candidates[:100].tolist()), matches


def measure(folder: Path, count: int, seed: int = 0) -> dict[str, str]:
    with Index(folder, create=False) as index:
        index.warm_up()
        timings(index, queries_of(index, 20, seed + 1000))  # so that tables are read, and files are mapped
        queries = queries_of(index, count, seed)
        times = timings(index, queries)
    figures = {
        f"{name}, ms: median / p95": "{:.0f} / {:.0f}".format(*np.quantile(each, [0.5, 0.95]))
        for name, each in times.items()
    }
    return figures | {
        name: f"{np.mean(each):.3f}" for name, each in recalls(folder, queries[: count // 2]).items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("index", type=Path)
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name, figure in measure(arguments.index, arguments.queries, arguments.seed).items():
        print(f"{name:64}{figure:>12}")
