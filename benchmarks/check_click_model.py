"""Say how well the click model predicts the held-out clicks of a real log.

    python benchmarks/check_click_model.py LOG

Each line of LOG is a query's id, its results' ids and a 0 or 1 for each result: tabs between the three, and
spaces within them. A seeded, random three quarters of the lines train each model, and the rest test it.
Smoothing is chosen by dividing the training lines in the same way.

Log-likelihood is the mean for a result, in nats. Perplexity is the mean of each rank's: 1 is perfect.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.learning.position import PositionBias

TRAINING = 0.75
SMOOTHINGS = 2.0 ** np.arange(-3, 9, 0.5)


class Log(NamedTuple):
    """A row for each result that was shown."""

    lines: Ints
    pairs: Ints  # of query and result
    positions: Ints
    is_clicked: Mask

    @classmethod
    def read(cls, path: Path) -> "Log":
        rows, numbers = [], {}
        for line, text in enumerate(path.read_text().strip().splitlines()):
            query, results, flags = text.split("\t")
            for position, (result, flag) in enumerate(zip(results.split(), flags.split(), strict=True), 1):
                rows.append((line, numbers.setdefault((query, result), len(numbers)), position, int(flag)))
        *columns, flags = np.array(rows).T
        return cls(*columns, flags > 0)

    def where(self, chosen: Mask) -> "Log":
        return Log(*(column[chosen] for column in self))

    def split(self) -> tuple["Log", "Log"]:
        lines = np.random.default_rng(0).permutation(np.unique(self.lines))
        is_training = np.isin(self.lines, lines[: int(TRAINING * len(lines))])
        return self.where(is_training), self.where(~is_training)


Model = Callable[[Log, Log, float], Floats]  # from training, test and smoothing to the chance of each click


def rates(keys: Ints, is_clicked: Mask, exposures: Floats, wanted: Ints, smoothing: float) -> Floats:
    """Clicks over exposure for each wanted key, drawn toward the rate of all."""
    count, usual = max(keys.max(), wanted.max()) + 1, is_clicked.sum() / exposures.sum()
    clicks, exposure = np.bincount(keys, is_clicked, count), np.bincount(keys, exposures, count)
    return ((clicks + smoothing * usual) / (exposure + smoothing))[wanted]


def by_rank(known: Log, new: Log, smoothing: float) -> Floats:
    return rates(known.positions, known.is_clicked, np.ones(len(known.pairs)), new.positions, smoothing)


def by_result(known: Log, new: Log, smoothing: float) -> Floats:
    return rates(known.pairs, known.is_clicked, np.ones(len(known.pairs)), new.pairs, smoothing)


def bias_of(log: Log) -> PositionBias:
    return PositionBias.fitted(log.pairs, np.ones_like(log.pairs), log.positions, log.is_clicked)


def by_click_model(known: Log, new: Log, smoothing: float) -> Floats:
    bias = bias_of(known)
    before, now = (bias(np.ones_like(log.positions), log.positions) for log in (known, new))
    return now * rates(known.pairs, known.is_clicked, before, new.pairs, smoothing)


MODELS = {"click rate by rank": by_rank, "click rate by result": by_result, "click model": by_click_model}


def measures(model: Model, known: Log, new: Log, smoothing: float) -> tuple[float, float]:
    """Log-likelihood and perplexity."""
    chances = model(known, new, smoothing).clip(1e-3, 1 - 1e-3)
    logs = np.log(np.where(new.is_clicked, chances, 1 - chances))
    by_position = [np.exp(-logs[new.positions == each].mean()) for each in np.unique(new.positions)]
    return float(logs.mean()), float(np.mean(by_position))


def best_smoothing(model: Model, training: Log) -> float:
    return max(SMOOTHINGS, key=lambda smoothing: measures(model, *training.split(), smoothing)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", type=Path)
    training, test = Log.read(parser.parse_args().log).split()
    parts = {"all": test, "results seen in training": test.where(np.isin(test.pairs, training.pairs))}
    print("| Held out | Model | Smoothing | Log-likelihood | Perplexity |\n|---|---|--:|--:|--:|")
    for part, new in parts.items():
        for name, model in MODELS.items() if len(new.pairs) else ():
            smoothing = best_smoothing(model, training)
            figures = (f"{each:.4f} |" for each in measures(model, training, new, smoothing))
            print(f"| {part} ({len(new.pairs):,}) | {name} | {smoothing:.3g} |", *figures)
    bias = bias_of(training)
    curve = " ".join(f"{chance:.2f}" for chance in bias.curve(1)[: training.positions.max()])
    print(f"\nLooks by position ({'measured' if bias.is_measured(1) else 'assumed'}): {curve}")


if __name__ == "__main__":
    main()
