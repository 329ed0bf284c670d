"""Measure searches of one index through the Python API, such as one that generate_index.py made.

    python benchmarks/benchmark_scale.py INDEX [--queries 200]

The queries are seeded: words of the general vocabulary, and runs of one to three words from captions. Each is
new to the process, but its words are encoded beforehand. Exact searches judge every picture.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmark_server import Client, private_megabytes, running
from generate_index import DAYS, FOLDERS, ROOT, SHELVES
from intently import Index
from intently.answers.order import Order
from intently.answers.questions import Question
from intently.core import limits
from intently.core.errors import QueryError
from intently.ranking.choosing import method_named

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

    def search(query, where, name, part):
        with suppress(QueryError), timed(name):  # a small index may lack the folder
            with timed(part):
                index._current().open(Question(query, where=where), method_named("auto"))
            return index.search(query, where=where)

    for number, query in enumerate(queries):
        index._model.text_vector(query)
        hits = search(query, None, "search", "its first stage alone")
        for name, where in FILTERS.items():
            search(query, where(chance.randrange), f"search, filtered by {name}", "their first stages alone")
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
            where = chance.choice(list(FILTERS.values())[::2])(chance.randrange)  # a folder is judged whole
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
    inquiry = index._current().open(Question(query, where=where), method_named(method))
    matches = Order(inquiry.search, inquiry.pool, inquiry.pool.prior).matches
    return set(inquiry.pool.candidates[:100].tolist()), matches


def served(folder: Path, queries: list[str]) -> dict[str, str]:
    """What the page asks for each query, through the HTTP API. This includes encoding the words."""
    into_page_cache(folder)
    start, times = time.perf_counter(), defaultdict(list)
    with running(folder, "--no-log") as (port, process):
        (client := Client(port)).call("/api/v1/session")
        opened, _ = time.perf_counter() - start, client.search("a lighthouse")
        answered, peak = time.perf_counter() - start, 0
        time.sleep(8)  # until it has read ahead
        client = Client(port)
        for query in queries:
            hits = client.search(query)
            times["search for 60"].append(client.milliseconds)
            for name in ("senses", "counts"):
                client.call(f"/api/v1/{name}", q=query)
                times[name].append(client.milliseconds)
            for name, hit in zip(("click right after the senses", "later click"), hits, strict=False):
                client.search(query, like=hit["id"])
                times[name].append(client.milliseconds)
            peak = max(peak, private_megabytes(process))
    return {
        "server: first answer / first search, s": f"{opened:.2f} / {answered:.2f}",
        **{f"HTTP {name}": figure for name, figure in quantiles(times).items()},
        "server's private memory at its most, MB": f"{peak:,}",
    }


def changes(folder: Path, photos: list[Path]) -> dict[str, str]:
    """Whole commands. The time of adding includes embedding."""
    with tempfile.TemporaryDirectory() as source:
        for photo in photos:
            shutil.copy(photo, source)
        command = [sys.executable, "-m", "intently", "--index", folder]
        steps = (
            ["add", source],
            ["remove", "--quick", source],
            ["add", source],
            ["remove", source],
            ["status"],
        )
        added, quickly, _, removed, status = (seconds(command + words) for words in steps)
    return {
        f"add / remove --quick / remove {len(photos)}, s": f"{added:.1f} / {quickly:.1f} / {removed:.1f}",
        "status, s": f"{status:.2f}",
    }


def into_page_cache(folder: Path) -> None:
    """No index may be open in this process, or closing the catalogue here would drop its locks."""
    for path in filter(Path.is_file, [folder / "catalogue.db", *(folder / "derived").rglob("*")]):
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass


def seconds(command: list, **options) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, **options)
    return time.perf_counter() - start


def kilobytes(path: Path) -> float:
    """As the disk has them."""
    return sum(each.stat().st_blocks for each in [path, *path.rglob("*")]) * 512 / 1000


def quantiles(times: dict[str, list[float]]) -> dict[str, str]:
    return {
        f"{name}, ms: median / p95": "{:.0f} / {:.0f}".format(*np.quantile(each, [0.5, 0.95]))
        for name, each in times.items()
    }


def measure(folder: Path, photos: list[Path], count: int, seed: int = 0) -> dict[str, str]:
    into_page_cache(folder)
    with Index(folder, create=False) as index:
        index.warm_up()
        timings(index, queries_of(index, 20, seed + 1000))  # so that tables are read, and files are mapped
        queries, pictures = queries_of(index, count, seed), index.status().pictures
        figures = quantiles(timings(index, queries))
    figures |= {name: f"{np.mean(each):.3f}" for name, each in recalls(folder, queries[: count // 2]).items()}
    sizes = (kilobytes(folder / name) / pictures for name in ("catalogue.db", "derived"))
    figures["disk for a picture: catalogue / derived, KB"] = "{:.1f} / {:.1f}".format(*sizes)
    return figures | served(folder, queries) | (changes(folder, photos) if photos else {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("index", type=Path)
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name, figure in measure(arguments.index, [], arguments.queries, arguments.seed).items():
        print(f"{name:64}{figure:>12}")
