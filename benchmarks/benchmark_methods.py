"""Time every method and grouper on a pool of 1,000, in milliseconds of processor time.

    OPENBLAS_NUM_THREADS=1 python benchmarks/benchmark_methods.py INDEX WORDS

The index needs 1,000 pictures or more, and is not changed. Clicks and answers are simulated.
"first" includes what is loaded, learned and kept. "new pool" is a median for pools that are new, and "again"
for one that is known. A method that needs a box is left to docs/experiments.md.
"""

import argparse
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median
from time import process_time

import numpy as np

from intently import Index
from intently.answers.questions import Question
from intently.core.clicks import Clicks, Counts
from intently.core.pool import Pool
from intently.ranking.choosing import grouper_named, method_named
from intently.ranking.known import GROUPERS, METHODS
from intently.ranking.method import Need

ROUNDS, VISITS, SHOWN = 3, 100, 60
CONCEPT = "timed"
VARIANTS = [
    *(f"prototype:variant={each}" for each in ("single", "svm")),
    *(f"bayesian:regulariser={each}" for each in ("laplacian", "normalised")),
    *(f"{name}:features=classic" for name, method in METHODS.items() if "features" in method.options),
]


def clicks_on(pool: Pool) -> Clicks:
    visitors, positions = np.nonzero(np.random.default_rng(0).random((VISITS, SHOWN)) < 0.04)
    items, choices = np.unique(pool.candidates[positions], return_inverse=True)
    clicked, none = np.bincount(choices).astype(float), np.zeros(len(items))
    return Clicks(items, Counts(none + VISITS, none + VISITS, none, *[clicked] * 3, none), visitors, choices)


def measure(index: Index, words: str, method) -> list[float]:
    like, *unlike = (hit.id for hit in index.search(words, limit=200)[::60])
    wants, inquiries = method.needs + method.heeds * (method.name != "auto"), index._current()
    question = Question(
        words,
        like,
        unlike,
        attributes=["more dark"] * (Need.COMPARISON in wants) + ["dark"] * (Need.ATTRIBUTE in wants),
        concept=CONCEPT if Need.CONCEPT in wants else None,
    )
    inquiry, times = inquiries.open(question, method), []
    query = replace(inquiry.query, clicks=clicks_on(inquiry.pool) if Need.CLICKS in wants else None)
    for is_new in [True] * (1 + ROUNDS) + [False] * ROUNDS:
        if is_new:
            pool = Pool(inquiry.search, inquiry.pool.candidates)
        start = process_time()
        method(query, pool)
        times.append(1000 * (process_time() - start))
    return [times[0], median(times[1:-ROUNDS]), median(times[-ROUNDS:])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index")
    parser.add_argument("words")
    parser.add_argument("--only", nargs="+", metavar="METHOD")
    arguments = parser.parse_args()
    groupers = [] if arguments.only else map(grouper_named, GROUPERS)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Index(shutil.copytree(arguments.index, Path(scratch, "index")), create=False) as index,
    ):
        ids = [hit.id for hit in index.search(arguments.words, limit=1000)]
        index.concepts.add(CONCEPT, arguments.words)
        index.concepts.answer(CONCEPT, yes=ids[:100:5], no=ids[-100::5])
        print(f"{index.search(arguments.words).matches} matches", "first", "new pool", "again", sep="\t")
        for method in [*map(method_named, arguments.only or [*METHODS, *VARIANTS]), *groupers]:
            if Need.BOX not in method.needs:
                times = (f"{each:.0f}" for each in measure(index, arguments.words, method))
                print(f"{type(method).__name__.lower()} {method.name}", *times, sep="\t", flush=True)


if __name__ == "__main__":
    main()
