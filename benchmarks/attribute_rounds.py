"""Print how many rounds a simulated searcher needs to find a picture, by statements and by likes.

    python benchmarks/attribute_rounds.py SET INDEX [--targets 100] [--seed 1]

SET is the folder of `scenes` or `fashion`. INDEX holds its pictures, and a copy of it is trained.

A round shows ten pictures that the searcher has not seen. The first is the same for all: ten at random,
among the matches of the product's kind if there is one. Unless the target is there, the searcher gives
four answers. A statement takes one of the four pictures most like the target, and names the attribute
in which they differ most. The searcher sees labels, titles and pixels (attribute_truth.py), each time with
fresh noise of half a standard deviation. Training takes noisy pairs of one kind from half of the pictures,
and targets come from the other half. A search that fails counts as 20 rounds.
"""

import argparse
import csv
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from attribute_truth import Truth, truth_of
from intently import Index

PAGE, ANSWERS, MOST_ROUNDS = 10, 4, 20
NOISE = 0.5
PAIRS = 100  # for each attribute
_CLEAR = 1.0  # the difference from which a pair is worth judging


@dataclass
class Searcher:
    truth: Truth
    target: int
    random: np.random.Generator
    like: list[int] = field(default_factory=list)
    unlike: list[int] = field(default_factory=list)
    statements: list[tuple[str, str]] = field(default_factory=list)

    def look(self, pictures: list[int]) -> tuple[list[int], np.ndarray]:
        """The pictures, with the most like the target first, and by how much it exceeds each."""
        amounts, looks = self.truth.amounts, self.truth.looks
        gaps = amounts[self.target] - amounts[pictures]
        gaps += self.random.normal(0, NOISE, gaps.shape)
        distances = (gaps**2).mean(axis=1) + ((looks[self.target] - looks[pictures]) ** 2).sum(axis=1) / 2
        order = np.argsort(distances)
        return [pictures[at] for at in order], gaps[order]

    def mark(self, page: list[int], likes: int, dislikes: int) -> None:
        """Earlier likes are taken back when better ones turn up."""
        self.like = self.look([*self.like, *page])[0][:likes]
        others = self.look([each for each in page if each not in self.like])[0]
        self.unlike += others[len(others) - dislikes :]

    def state(self, page: list[int]) -> None:
        ordered, gaps = self.look(page)
        for picture, own in zip(ordered[:ANSWERS], gaps, strict=False):
            at = np.abs(own).argmax()
            words = f"{'more' if own[at] > 0 else 'less'} {self.truth.attributes[at]}"
            self.statements.append((words, self.truth.hits[picture].id))


Answer = Callable[[Searcher, list[int]], None]

BY_LIKES: dict[str, Answer] = {
    "best 2 likes so far, 2 dislikes": partial(Searcher.mark, likes=2, dislikes=2),
    "best like so far, 3 dislikes": partial(Searcher.mark, likes=1, dislikes=3),
}
BY_STATEMENTS = ("whittle", "auto")


def rounds(index: Index, truth: Truth, target: int, method: str, answer: Answer, seed: int) -> int:
    searcher, words = Searcher(truth, target, np.random.default_rng([seed, target])), truth.words[target]
    numbers = {hit.id: number for number, hit in enumerate(truth.hits)}
    others = [number for number, own in enumerate(truth.words) if own == words and number != target]
    page = searcher.random.choice(others, PAGE, replace=False).tolist()
    seen = set(page)
    for done in range(1, MOST_ROUNDS):
        answer(searcher, page)
        like, unlike = ([truth.hits[each].id for each in own] for own in (searcher.like, searcher.unlike))
        limit, said = len(seen) + PAGE, searcher.statements
        hits = index.search(words, like=like, unlike=unlike, attributes=said, method=method, limit=limit)
        page = [numbers[hit.id] for hit in hits if numbers[hit.id] not in seen][:PAGE]
        if target in page:
            return done
        seen.update(page)
    return MOST_ROUNDS


def write_pairs(path: Path, truth: Truth, pictures: np.ndarray, random: np.random.Generator) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer, kinds = csv.writer(file), np.array(truth.words)
        writer.writerow(["attribute", "more", "less"])
        for name, amounts in zip(truth.attributes, truth.amounts.T, strict=True):
            pairs = random.choice(pictures, (100 * PAIRS, 2))
            gaps = amounts[pairs[:, 0]] - amounts[pairs[:, 1]] + random.normal(0, NOISE, len(pairs))
            is_fair = (kinds[pairs[:, 0]] == kinds[pairs[:, 1]]) & (pairs[:, 0] != pairs[:, 1])
            clear = pairs[(gaps > _CLEAR) & is_fair][:PAIRS]
            writer.writerows([name, *(truth.hits[each].id for each in pair)] for pair in clear)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("index", type=Path)
    parser.add_argument("--targets", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    said = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Index(shutil.copytree(said.index, f"{scratch}/index")) as index,
    ):
        truth, random = truth_of(said.set, index), np.random.default_rng(said.seed)
        taught, rest = np.array_split(random.permutation(len(truth.hits)), 2)

        def run(method: str, answer: Answer) -> np.ndarray:
            targets = rest[: said.targets].tolist()
            return np.array([rounds(index, truth, each, method, answer, said.seed) for each in targets])

        def report(answers: str, method: str, found: np.ndarray) -> None:
            gain = found - best
            error = 1.96 * gain.std(ddof=1) / np.sqrt(len(gain))
            figures = f"{found.mean():.2f} | {(found <= 3).mean():.0%} | {gain.mean():+.2f} ± {error:.2f}"
            print(f"| {answers} | {method} | {figures} |", flush=True)

        index.untrain("whittle")
        by_likes = {answers: run("auto", answer) for answers, answer in BY_LIKES.items()}
        best = min(by_likes.values(), key=np.mean)
        print(
            "| Answers a round | Method | Rounds | Within 3 | Against the best of likes |\n"
            + "|---" * 5
            + "|"
        )
        for answers, found in by_likes.items():
            report(answers, "auto", found)
        for method in BY_STATEMENTS:
            report("4 statements", method, run(method, Searcher.state))
        write_pairs(pairs := Path(scratch, "pairs.csv"), truth, taught, random)
        index.train("whittle", pairs)
        for method in BY_STATEMENTS:
            report("4 statements", f"{method}, trained", run(method, Searcher.state))


if __name__ == "__main__":
    main()
