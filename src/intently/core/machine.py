"""What this machine lets the process use."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

_MOST_THREADS, _FEWEST_BLOCKS = 4, 8
_LARGE_BLOCK = 30 << 20


def usable_cores() -> int:
    """Count the cores that affinity and a container's quota leave to this process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no such file, or a quota of "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def on_cores(work: Callable[[slice], None], length: int, block: int) -> None:
    """Share out blocks whose work releases the interpreter's lock. Memory limits it to a few threads."""
    starts = iter(range(0, length, block))

    def take_turns() -> None:
        for start in starts:
            work(slice(start, min(start + block, length)))

    if (blocks := length // block) < _FEWEST_BLOCKS:
        return take_turns()
    with ThreadPoolExecutor(_MOST_THREADS) as threads:
        others = [threads.submit(take_turns) for _ in range(min(usable_cores(), _MOST_THREADS, blocks) - 1)]
        take_turns()
    for each in others:
        each.result()
    return None


def keep_freed_memory() -> None:
    """Once glibc has freed a large block, it reuses smaller ones, and no longer faults each in afresh."""
    bytes(_LARGE_BLOCK)
