"""Time Intently beside rclip 3.3.0, in one run, as whole commands.

    python scripts/benchmark.py PHOTOS --rclip PATH/TO/rclip [--rclip-data DIR] [--rounds 3]

PHOTOS is a folder of web-size JPEG files; the 12-megapixel ones are made from them. Each figure is the
median of its rounds, in which the two programs take turns. Run nothing else meanwhile.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from PIL import Image

from intently.core.machine import usable_cores

INTENTLY = Path(sys.executable).with_name("intently")
QUERY = "cat"


def seconds(command: list, **options) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, **options)
    return time.perf_counter() - start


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--rclip", type=Path, required=True, help="the rclip program")
    parser.add_argument("--rclip-data", type=Path, help="rclip's models; without it, rclip downloads them")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--large", type=int, default=200, help="how many 12-megapixel photos to make")
    arguments = parser.parse_args()
    web = sorted(arguments.photos.resolve().glob("*.jpg"))

    with tempfile.TemporaryDirectory() as scratch:
        index, data, large = (Path(scratch, name) for name in ("index", "rclip", "large"))
        if arguments.rclip_data:
            shutil.copytree(arguments.rclip_data, data)
        make_large(web[: arguments.large], large)
        environment = os.environ | {"RCLIP_DATADIR": str(data), "ORT_DISABLE_TELEMETRY": "1"}

        def ours(*words: str | Path, afresh: bool = False) -> float:
            if afresh:
                shutil.rmtree(index, ignore_errors=True)
            return seconds([INTENTLY, *words, "--index", index])

        def theirs(folder: Path, *words: str, afresh: bool = False) -> float:
            if afresh:
                (data / "db.sqlite3").unlink(missing_ok=True)
            return seconds([arguments.rclip.absolute(), "-f", *words], cwd=folder, env=environment)

        ours("search", QUERY, "--in", web[0]), theirs(large, "-n", QUERY)  # so that the models are ready
        print(f"{usable_cores()} cores\n{'':56}{'Intently':>9}{'rclip':>9}{'speed':>8}")

        def report(task: str, our_seconds: float, their_seconds: float, count: int = 0) -> None:
            figures = (count / each if count else each for each in (our_seconds, their_seconds))
            print(
                f"{task:56}",
                *(f"{each:8.2f}" for each in figures),
                f"{their_seconds / our_seconds:6.2f}×",
                flush=True,
            )

        def compare_indexing(name: str, folder: Path) -> None:
            sizes = [photo.stat().st_size for photo in folder.glob("*.jpg")]
            count, name = len(sizes), f"{name} photos ({np.mean(sizes) / 1e6:.2f} MB)"
            timers = (lambda: ours("add", folder, afresh=True), lambda: theirs(folder, QUERY, afresh=True))
            report(f"index {count} {name}, per second", *by_turns(arguments.rounds, *timers), count)

        compare_indexing("12-megapixel", large)
        compare_indexing("web-size", folder := web[0].parent)
        example = str(next(large.iterdir()))
        for task, our_words, their_words in (
            ("search by words", [QUERY], ["-n", QUERY]),
            ("rescan and search", [QUERY, "--in", folder], [QUERY]),
            (
                "words and a picture that was met before",
                [QUERY, "--like", example],
                ["-n", QUERY, "--add", example],
            ),
        ):
            timers = (partial(ours, "search", *our_words), partial(theirs, folder, *their_words))
            report(f"cold {task}, seconds", *by_turns(11, *timers))
        timers = (partial(seconds, [INTENTLY, "--help"]), partial(theirs, folder, "--help"))
        report("--help, seconds", *by_turns(11, *timers))
        peak = peak_bytes([INTENTLY, "search", QUERY, "--in", large, "--index", Path(scratch, "another")])
        print(f"peak memory, indexing 12-megapixel photos and then searching: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
