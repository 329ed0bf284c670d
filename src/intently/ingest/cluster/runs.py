"""Cutting locations into runs, each of which one worker reads from front to back."""

from collections import defaultdict
from collections.abc import Iterable

from intently.core.batches import batches
from intently.sources.fetch import position_of

_LONGEST = 256  # what a worker holds at once, and what an interruption costs it
_RUNS_A_WORKER = 4  # at least, so that none is left long with the last


def runs_of(locations: list[str], workers: int) -> list[list[str]]:
    """A run stays within one archive or shard, in its order there, so that no stream is read twice."""
    by_file = defaultdict(list)
    for location in locations:
        file, position = position_of(location)
        by_file[file].append((position, location))
    length = min(_LONGEST, -(-len(locations) // (_RUNS_A_WORKER * workers)))
    return [run for within in by_file.values() for run in batches(_in_order(within), length)]


def _in_order(within: list[tuple[tuple[int, ...], str]]) -> Iterable[str]:
    return (location for _, location in sorted(within))
