"""What this machine lets the process use."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

_MOST_THREADS = 4
_LARGE_BLOCK = 30 << 20


def usable_cores() -> int:
    """Count the cores that affinity and a container's quota leave to this process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no such file, or a quota of "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def on_cores(work: Callable[[range], None], steps: range) -> None:
    """Share out steps that release the interpreter's lock. Beyond a few threads, memory is the limit."""
    count = max(min(usable_cores(), _MOST_THREADS, len(steps) // 4), 1)
    with ThreadPoolExecutor(count) as threads:
        others = [threads.submit(work, steps[first::count]) for first in range(1, count)]
        work(steps[::count])
    for each in others:
        each.result()


def keep_freed_memory() -> None:
    """Once glibc has freed a large block, it reuses smaller ones, and no longer faults each in afresh."""
    bytes(_LARGE_BLOCK)
