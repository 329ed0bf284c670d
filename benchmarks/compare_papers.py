"""Rerun the papers' comparison: methods re-rank a pool that text alone chose. It prints a Markdown table.

    python benchmarks/compare_papers.py INDEX LABELS [--click]

LABELS is a table of paths and labels, as for `intently evaluate`. A figure is the mean average precision
within the pool. Texts that score the same are shuffled for each case, so the files' order tells nothing.

With --click, one relevant picture of the pool is clicked, and left out of the figure. Methods that take no
click then start from the order of likeness to it, on their own features.

A trained method is trained on a copy of the index, five times, and judged on the words that were held out.
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from intently import Index
from intently.answers.questions import Question
from intently.core.pool import Pool
from intently.evaluation.cases import shuffled
from intently.evaluation.measures import paired_p
from intently.judgments.documents import Documents
from intently.judgments.labels import SEPARATORS, Labels
from intently.judgments.topics import Topic, answerable
from intently.ranking.choosing import method_named
from intently.ranking.method import worded
from intently.retrieval.hits import own_hits
from intently.training import train

CASES, FOLDS, FEATURES = 5, 5, ("classic", "vector")
TEXT, AUTO, LIKENESS, TRAINED = "text", "auto", "multi-select", ":trained=yes"
PROTOTYPES = [f"prototype:variant={variant}" for variant in ("single", "mean", "svm")]
AUTOMATIC = [
    "prf",
    *PROTOTYPES,
    *(f"bayesian:regulariser={each}" for each in ("laplacian", "normalised", "local")),
    "visual-rank",
]
BY_CLICK = [
    LIKENESS,
    "intent-weights",
    "intent-weights" + TRAINED,
    "intent-search",
    "signatures",
    "k-reciprocal",
    "qbse",
    "zero-shot-signatures",
]


@dataclass(frozen=True)
class Case:
    topic: Topic
    candidates: np.ndarray  # in the text's order
    relevant: np.ndarray
    like: tuple[str, ...]
    clicked: int


def cases_of(index: Index, documents: Documents, topic: Topic, click: bool) -> Iterator[Case]:
    inquiries = index._current()
    pool = worded(inquiries.open(Question(topic.words), method_named(TEXT)).pool)
    hits = dict(zip(pool.candidates.tolist(), own_hits(inquiries.snapshot, pool.candidates), strict=True))
    relevant = np.array([each for each, hit in hits.items() if topic.grades.get(documents.name_of(hit))])
    if click < len(relevant) < len(pool):  # or every order is as good
        for number in range(CASES):
            random = np.random.default_rng([number, *topic.id.encode()])
            order = np.lexsort([random.random(len(pool)), -pool.prior.falling_scores()])
            clicked = int(random.choice(relevant)) if click else -1
            yield Case(topic, pool.candidates[order], relevant, (hits[clicked].id,) if click else (), clicked)


def ordered(index: Index, case: Case, name: str, candidates: np.ndarray) -> np.ndarray | None:
    """None if signatures could not be learned, so that another method stood in."""
    inquiries, method = index._current(), method_named(name if name == AUTO else f"{name}:pool=text")
    inquiry = inquiries.open(Question(case.topic.words, case.like), method)
    if name == AUTO:  # with its own first stage
        order = inquiries.order(inquiry, method)
        return order.first(order.total)[0]
    ranking = method(inquiry.query, pool := Pool(inquiry.search, candidates))
    if any("zero-shot" in note for note in ranking.notes):
        return None
    return (ranking.pool or pool).candidates[ranking.order()]


def precision(index: Index, case: Case, name: str, features: str) -> float:
    start, option = case.candidates, f":features={features}"
    if "features" not in method_named(name).options:
        if features != "vector" and name != TEXT:
            return np.nan
        option = ""
    if case.like and name.removesuffix(":trained=no") in AUTOMATIC:
        start = ordered(index, case, LIKENESS + option, start)
    if (order := ordered(index, case, name + option, start)) is None:
        return np.nan
    # What a method adds to the pool is passed over, and what it drops comes last.
    order = np.concatenate([order[np.isin(order, start)], start[~np.isin(start, order)]])
    ranks = np.flatnonzero(np.isin(order[order != case.clicked], case.relevant)) + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


def train_on(index: Index, topics: list[Topic], method: str) -> None:
    words, qrels = index.path / "topics.txt", index.path / "qrels.txt"
    words.write_text("".join(f"{topic.id}\t{topic.words}\n" for topic in topics), "utf-8")
    qrels.write_text("".join(f"{each.id} 0 {name} 1\n" for each in topics for name in each.grades), "utf-8")
    train(index, index._current(), method, qrels, {"topics": words}, index._progress)


def compare(index: Index, labels: str, click: bool) -> None:
    documents = Documents(index, None)
    topics = answerable(Labels(labels, None, None, None, SEPARATORS), documents, [], [])
    cases = [case for topic in topics for case in cases_of(index, documents, topic, click)]
    own = BY_CLICK if click else [name + TRAINED for name in PROTOTYPES]
    names = [TEXT, "cosine", *AUTOMATIC, *own, AUTO]
    found = defaultdict[tuple[str, str], dict[str, list[float]]](lambda: defaultdict(list))
    words = shuffled({case.topic.words for case in cases})
    for held_out in (words[fold::FOLDS] for fold in range(FOLDS)):
        rest = [topic for topic in topics if topic.words not in held_out]
        for features in FEATURES:
            method = "intent-weights" if click else "prototype"
            train_on(index, rest, f"{method}:features={features}:pool=text")
            for case in (case for case in cases if case.topic.words in held_out):
                for name in names:
                    is_plain = "trained" in method_named(name).options and not name.endswith(TRAINED)
                    found[name, features][case.topic.id].append(
                        precision(index, case, name + ":trained=no" * is_plain, features)
                    )
    means = {key: [np.mean(each) for each in by_topic.values()] for key, by_topic in found.items()}
    size, share = np.mean(
        [(len(each.candidates), len(each.relevant) / len(each.candidates)) for each in cases], 0
    )
    print(f"{len(cases) // CASES} topics, {len(words)} words; pools of {size:.0f}, {share:.0%} relevant")
    print("| Method | Classic | SigLIP |\n|---|--:|--:|")
    for name in names:
        print(
            f"| `{name}`",
            *(cell(means[name, each], means[TEXT, each]) for each in FEATURES),
            sep=" | ",
            end=" |\n",
        )


def cell(by_topic: list[float], baseline: list[float]) -> str:
    """A star marks a difference from the text's order with p < 0.05, by a paired test over topics."""
    if np.isnan(by_topic).any():
        return ""
    return f"{np.mean(by_topic):.3f}" + "*" * (paired_p(by_topic, baseline) < 0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index")
    parser.add_argument("labels")
    parser.add_argument("--click", action="store_true")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Index(shutil.copytree(arguments.index, Path(scratch, "index")), create=False) as index,
    ):
        compare(index, str(Path(arguments.labels).resolve()), arguments.click)


if __name__ == "__main__":
    main()
