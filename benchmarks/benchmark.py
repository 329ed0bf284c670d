"""Time Intently beside rclip 3.3.0, in one run.

    python benchmarks/benchmark.py PHOTOS --rclip PATH/TO/rclip [--rclip-data DIR]
        [--real INDEX --work FOLDER]

PHOTOS is a folder of web-size JPEG files; the 12-megapixel ones are made from them. Each time of a command is
the median of its rounds, in which the programs take turns. With a real INDEX, it also measures indexes of up
to a million pictures that it generates from that one and keeps in FOLDER (10 GB), and the writer that takes a
cluster's results. Run nothing else meanwhile.
"""

import argparse
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from PIL import Image

import benchmark_scale
import benchmark_writer
from benchmark_scale import seconds
from generate_index import generate
from intently.core.machine import usable_cores

INTENTLY = Path(sys.executable).with_name("intently")
QUERY, QUERIES = "cat", 200
RECIPES = ("fast", "auto")
RCLIP_DIMENSIONS = 512


def peak_bytes(command: list) -> int:
    """The most memory that a command and its children held together. Watching slows it."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        time.sleep(0.05)
    return peak


def make_large(photos: list[Path], folder: Path) -> None:
    """Scale photos to 4032×3024, with grain that brings them to a camera's file size, about 2.5 MB."""
    folder.mkdir()
    grain = np.random.default_rng(0).normal(0, 2.8, (3024, 4032, 1)).round().astype(np.int16)
    for photo in photos:
        pixels = np.asarray(Image.open(photo).convert("RGB").resize((4032, 3024), Image.Resampling.BICUBIC))
        Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(folder / photo.name, quality=92)


def by_turns(rounds: int, *timers: Callable[[], float]) -> list[float]:
    return [
        median(times) for times in zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True)
    ]


class Contest:
    """The two programs, each with an index of its own in a scratch folder."""

    def __init__(self, scratch: Path, rclip: Path, rclip_data: Path | None) -> None:
        self.index, self._data, self._rclip = scratch / "index", scratch / "rclip", rclip.absolute()
        if rclip_data:
            shutil.copytree(rclip_data, self._data)

    def ours(self, *words: str | Path, afresh: bool = False, index: Path | None = None) -> float:
        if afresh:
            shutil.rmtree(self.index, ignore_errors=True)
        return seconds([INTENTLY, *words, "--index", index or self.index])

    def theirs(self, folder: Path, *words: str, afresh: bool = False) -> float:
        if afresh:
            (self._data / "db.sqlite3").unlink(missing_ok=True)
        environment = os.environ | {"RCLIP_DATADIR": str(self._data), "ORT_DISABLE_TELEMETRY": "1"}
        return seconds([self._rclip, "-f", *words], cwd=folder, env=environment)

    def fill_theirs(self, folder: Path, count: int) -> None:
        """With random vectors, which take it as long as real ones."""
        self.theirs(folder, "-n", QUERY, afresh=True)
        vector = partial(np.random.default_rng(0).standard_normal, RCLIP_DIMENSIONS, np.float32)
        with closing(sqlite3.connect(self._data / "db.sqlite3")) as db, db:
            db.executemany(
                "INSERT INTO images (filepath, modified_at, size, vector) VALUES (?, 0, 0, ?)",
                ((str(folder / f"{number:07}.jpg"), vector().tobytes()) for number in range(count)),
            )


def report(task: str, our_seconds: float, their_seconds: float, count: int = 0) -> None:
    figures = (count / each if count else each for each in (our_seconds, their_seconds))
    print(
        f"{task:64}",
        *(f"{each:8.2f}" for each in figures),
        f"{their_seconds / our_seconds:6.2f}×",
        flush=True,
    )


def compare_indexing(contest: Contest, name: str, folder: Path, rounds: int) -> None:
    sizes = [photo.stat().st_size for photo in folder.glob("*.jpg")]
    ours = (partial(contest.ours, "add", folder, "--recipe", recipe, afresh=True) for recipe in RECIPES)
    *times, theirs = by_turns(rounds, *ours, partial(contest.theirs, folder, QUERY, afresh=True))
    for recipe, own in zip(RECIPES, times, strict=True):
        task = f"index {len(sizes)} {name} photos ({np.mean(sizes) / 1e6:.2f} MB), {recipe}, per second"
        report(task, own, theirs, len(sizes))


def compare_searches(contest: Contest, folder: Path, example: str) -> None:
    for task, our_words, their_words in (
        ("cold search by words", ["search", QUERY], ["-n", QUERY]),
        ("cold rescan and search", ["search", QUERY, "--in", folder], [QUERY]),
        (
            "cold words and a picture that was met before",
            ["search", QUERY, "--like", example],
            ["-n", QUERY, "--add", example],
        ),
        ("--help", ["search", "--help"], ["--help"]),
    ):
        timers = partial(contest.ours, *our_words), partial(contest.theirs, folder, *their_words)
        report(f"{task}, seconds", *by_turns(11, *timers))


def compare_large(contest: Contest, real: Path, work: Path, sizes: list[int], photos: list[Path]) -> None:
    columns = []
    for size in sizes:
        if not (index := work / str(size)).exists():
            shutil.rmtree(unfinished := work / "unfinished", ignore_errors=True)
            generate(real, unfinished, size), unfinished.rename(index)
        contest.fill_theirs(work.resolve(), size), benchmark_scale.into_page_cache(index)
        timers = (
            partial(contest.ours, "search", QUERY, index=index),
            partial(contest.theirs, work, "-n", QUERY),
        )
        report(f"cold search of {size:,} generated pictures, seconds", *by_turns(5, *timers))
        columns.append(benchmark_scale.measure(index, photos, QUERIES))
    print(f"\n{'Generated from real embeddings and captions':64}", *(f"{size:12,}" for size in sizes))
    for name in columns[-1]:
        print(f"{name:64}", *(f"{column.get(name, ''):>12}" for column in columns), flush=True)
    for index in (None, work / str(sizes[-1])):
        print(benchmark_writer.measure(index=index), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--rclip", type=Path, required=True, help="the rclip program")
    parser.add_argument("--rclip-data", type=Path, help="rclip's models; without it, rclip downloads them")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--large", type=int, default=200, help="how many 12-megapixel photos to make")
    parser.add_argument("--real", type=Path, help="an index of some thousand pictures, many with captions")
    parser.add_argument("--work", type=Path, default=Path("generated"))
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    arguments = parser.parse_args()
    web = sorted(arguments.photos.resolve().glob("*.jpg"))

    with tempfile.TemporaryDirectory() as scratch:
        contest, large = Contest(Path(scratch), arguments.rclip, arguments.rclip_data), Path(scratch, "large")
        make_large(web[: arguments.large], large)
        for recipe in RECIPES:  # so that the models are ready
            contest.ours("search", QUERY, "--in", web[0], "--recipe", recipe, afresh=True)
        contest.theirs(large, "-n", QUERY)
        print(f"{usable_cores()} cores\n{'':64}{'Intently':>9}{'rclip':>9}{'speed':>8}")
        compare_indexing(contest, "12-megapixel", large, arguments.rounds)
        compare_indexing(contest, "web-size", web[0].parent, arguments.rounds)
        compare_searches(contest, web[0].parent, str(next(large.iterdir())))
        peak = peak_bytes([INTENTLY, "search", QUERY, "--in", large, "--index", Path(scratch, "another")])
        print(f"peak memory, indexing 12-megapixel photos and then searching: {peak / 1e6:.0f} MB")
        if arguments.real:
            arguments.work.mkdir(exist_ok=True)
            compare_large(contest, arguments.real, arguments.work, arguments.sizes, web[:100])


if __name__ == "__main__":
    main()
