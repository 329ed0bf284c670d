"""How often a replay's interval holds the true gain, with simulated visitors.

    python benchmarks/replay_check.py [LOGS]

Each log has 1,500 visits to one query, of which the last 500 are held out. Every third of its 20 results is
wanted, and the order that is judged puts those first.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from intently.clicks.privacy import now
from intently.core.arrays import Ints, Mask
from intently.core.visits import DAY, Thing, Visit, number_of
from intently.evaluation.replays.gains import scored
from intently.evaluation.replays.history import numbers_in, split_off
from intently.evaluation.replays.propensities import curves_of
from intently.evaluation.replays.results import Replayed
from intently.store.activity import visits as stored
from intently.store.activity.access import Activity
from intently.store.database import Database
from simulated import SIMULATORS

START, MINUTE = (now() // DAY - 30) * DAY, 60_000

Page = tuple[
    str, str, Sequence[Thing], Iterable[int]
]  # a query, a client, its results, and the places clicked

_VISITS, _EARLIER, _FOR_THE_TRUTH = 1500, 1000, 50_000
_IS_WANTED = np.arange(20) % 3 == 2
_THINGS = [Thing(f"k{number}", "") for number in range(len(_IS_WANTED))]


def write(db: Database, pages: Iterable[Page], columns: int = 1) -> None:
    """One page comes each minute."""
    topics = set()
    with db.transaction():
        for minute, (text, client, things, clicked) in enumerate(pages):
            time, shown = START + minute * MINUTE, np.array([each.number for each in things], "<i8").tobytes()
            if (topic := number_of(text)) not in topics:
                topics.add(topic)
                stored.put_topics(db, [(topic, text)])
            stored.put_things(db, things)
            stored.put_visit(db, Visit(f"v{minute}", time, text, topic, time, client, shown, 0, columns))
            row = db.value("SELECT max(row) FROM visits")
            for at in clicked:
                stored.put_event(db, row, things[at].number, "click", time, int(at) + 1)
            stored.mark_repeats(db, [(client, topic)])
        stored.count_visits(db, topics)
        stored.count_clicks(db, topics)


def time_at(page: int) -> datetime:
    return datetime.fromtimestamp((START + page * MINUTE) // 1000, UTC)


def estimated(pages: Iterable[Page], order: Sequence[Thing], earlier: int, columns: int = 1) -> Replayed:
    """What a replay says of always showing one order."""
    with TemporaryDirectory() as folder, closing(Activity(Path(folder) / "log")) as activity:
        write(db := activity.writer, pages, columns)
        visits = [each for each in split_off(db, time_at(earlier), 0, 0).visits if each.worths]
        place_of = {thing.number: place for place, thing in enumerate(order)}
        places = [np.array([place_of[each] for each in numbers_in(visit.shown)]) for visit in visits]
        return scored(visits, places, curves_of(db, {columns}), 0)


def _row(name: str, shuffled: float, logs: int) -> str:
    simulator, random, best = (
        SIMULATORS[name],
        np.random.default_rng(0),
        np.argsort(~_IS_WANTED, kind="stable"),
    )

    def logged() -> Ints:
        return random.permutation(len(best)) if random.random() < shuffled else np.arange(len(best))

    def clicks(order: Ints) -> Mask:
        return simulator.clicks(_IS_WANTED[order], random)

    def total(order: Callable[[], Ints]) -> int:
        return sum(int(clicks(order()).sum()) for _ in range(_FOR_THE_TRUTH))

    def page(client: int) -> Page:
        order = logged()
        return "query", str(client), [_THINGS[at] for at in order], np.flatnonzero(clicks(order))

    truth = 0 if name == "random" else total(lambda: best) / total(logged) - 1
    order = [_THINGS[at] for at in best]
    found = [estimated(map(page, range(_VISITS)), order, _EARLIER, simulator.columns) for _ in range(logs)]
    mean = np.mean([each.gain.estimate for each in found])
    covered = sum(each.gain.low <= truth <= each.gain.high for each in found)
    better = sum(each.verdict.endswith("better") for each in found)
    positions = "varied" if shuffled else "fixed"
    return f"| {name} | {positions} | {truth:+.0%} | {mean:+.0%} | {covered} | {better} |"


if __name__ == "__main__":
    for shuffled in (0.5, 0.0):
        for name in ("position", "grid", "cascade", "noise", "random"):
            print(_row(name, shuffled, int(sys.argv[1]) if sys.argv[1:] else 100), flush=True)
