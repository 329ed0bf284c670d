"""Seeded, simulated visitors, for tests and scripts.

    visitors = Visitors(SIMULATORS["cascade"], {"red": 0.7, "green": 0.3}, kind_of=lambda hit: hit.caption)
    visitors.play(index, "apple", 30)

Each visitor is a new client who wants one kind of picture, and sometimes clicks another.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from intently import Index
from intently.core.arrays import Floats, Mask

PAGE = 30
APPEAL, SLIP = 0.5, 0.06  # the chances of a click on a picture that is looked at, if it is wanted and if not
BOT = "bot"

_GRID_COLUMNS = (0.8, 1.0, 0.9, 0.6, 0.4)  # the eye rests near the middle, so the curve is not monotonic
_SATISFIED = 0.5  # the chance that a click on a wanted picture ends a cascade
_PATIENCE = 0.93  # and that it goes on to the next position otherwise
_NOISE = 0.3
_RANDOM_CLICKS = 2  # on a page, on average

Random = np.random.Generator


def list_looks(count: int) -> Floats:
    """The chance that each position is looked at."""
    return np.arange(1, count + 1) ** -0.7


def grid_looks(count: int) -> Floats:
    rows, columns = np.divmod(np.arange(count), len(_GRID_COLUMNS))
    return 0.7**rows * np.take(_GRID_COLUMNS, columns)


def by_position(is_wanted: Mask, random: Random, looks: Callable[[int], Floats] = list_looks) -> Mask:
    return random.random(len(is_wanted)) < looks(len(is_wanted)) * np.where(is_wanted, APPEAL, SLIP)


def on_grid(is_wanted: Mask, random: Random) -> Mask:
    return by_position(is_wanted, random, grid_looks)


def cascade(is_wanted: Mask, random: Random) -> Mask:
    """Reads from the top, until satisfied or tired."""
    is_clicked = by_position(is_wanted, random, np.ones)
    stops = random.random(len(is_wanted)) > np.where(is_clicked & is_wanted, 1 - _SATISFIED, _PATIENCE)
    return is_clicked & (np.cumsum(stops) - stops == 0)


def noisy(is_wanted: Mask, random: Random) -> Mask:
    """By position, but three clicks in ten land anywhere on the page."""
    is_clicked = by_position(is_wanted, random)
    strays = np.flatnonzero(is_clicked & (random.random(len(is_wanted)) < _NOISE))
    is_clicked[strays] = False
    is_clicked[random.choice(len(is_wanted), len(strays), replace=False)] = True
    return is_clicked


def at_random(is_wanted: Mask, random: Random) -> Mask:
    return random.random(len(is_wanted)) * len(is_wanted) < _RANDOM_CLICKS


@dataclass(frozen=True)
class Simulator:
    clicks: Callable[[Mask, Random], Mask]  # from which results of a page are wanted, to which are clicked
    columns: int = 1
    has_bot: bool = False  # one client that sends as many clicks as all the others


SIMULATORS = {
    "position": Simulator(by_position),
    "grid": Simulator(on_grid, len(_GRID_COLUMNS)),
    "cascade": Simulator(cascade),
    "noise": Simulator(noisy),
    "bot": Simulator(by_position, has_bot=True),
    "random": Simulator(at_random),
}


class Visitors:
    """`audiences` gives the share that wants each kind, and `kind_of` the kind of a result.

    A bot clicks `bots_kind`, or else any kind that no audience wants. It pages on until it finds some.
    """

    def __init__(
        self,
        simulator: Simulator,
        audiences: Mapping[Hashable, float],
        kind_of: Callable[[Any], Hashable],
        seed: int = 0,
        bots_kind: Hashable = None,
    ) -> None:
        self.wanted: dict[str, Hashable] = {}  # by client
        self._simulator, self._audiences, self._kind_of = simulator, audiences, kind_of
        self._seed, self._random, self._bots_kind = seed, np.random.default_rng(seed), bots_kind

    def play(self, index: Index, query: str, visits: int, page: int = PAGE, **options: Any) -> None:
        """A closed loop: each visitor sees what those before have taught. `options` are for the search."""
        depth = 1000 if self._simulator.has_bot else page
        for _ in range(visits):
            self.visit(index, query, list(index.search(query, limit=depth, **options)), page)

    def visit(self, index: Index, query: str, results: Sequence[Any], page: int = PAGE) -> None:
        """One visitor sees the first page of these results, which may be hits or a re-ranked list."""
        kinds, shares = list(self._audiences), np.array(list(self._audiences.values()))
        client = f"visitor {self._seed}.{len(self.wanted)}"
        wanted = self.wanted[client] = kinds[self._random.choice(len(kinds), p=shares / shares.sum())]
        is_wanted = np.array([self._kind_of(each) == wanted for each in results[:page]], bool)
        clicked = np.flatnonzero(self._simulator.clicks(is_wanted, self._random))
        self._log(index, query, results[:page], client, clicked)
        if self._simulator.has_bot and len(clicked):
            self._send_bot(index, query, results, page, len(clicked))

    def _send_bot(self, index: Index, query: str, results: Sequence[Any], page: int, clicks: int) -> None:
        kinds = map(self._kind_of, results)
        targets = np.flatnonzero(
            [each not in self._audiences and self._bots_kind in (None, each) for each in kinds]
        )
        if len(targets):
            offset = int(targets[0]) // page * page
            within = targets[targets < offset + page] - offset
            while clicks > 0:  # a page counts one click on each result, so it may take several
                self._log(index, query, results[offset : offset + page], BOT, within[:clicks], offset)
                clicks -= len(within)

    def _log(
        self, index: Index, query: str, shown: Sequence[Any], client: str, clicked: Any, offset: int = 0
    ) -> None:
        id, columns = self._random.bytes(16).hex(), self._simulator.columns
        index.log.record(query, shown, query_id=id, client=client, offset=offset, columns=columns)
        for at in clicked.tolist():
            index.log.click(id, position=offset + at + 1)
