"""What this machine lets the process use."""

import math
import os
from contextlib import suppress
from pathlib import Path


def usable_cores() -> int:
    """Count the cores that affinity and a container's quota leave to this process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no such file, or a quota of "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores
