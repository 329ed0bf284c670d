"""A replay, from the log to the verdicts."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from intently.clicks.overview import iso_time
from intently.clicks.privacy import configure, oldest_kept
from intently.core.arrays import Ints
from intently.core.errors import QueryError
from intently.core.limits import MAX_RETENTION_DAYS
from intently.core.reports import OnProgress, Progress, silently
from intently.core.visits import UNKNOWN, Thing
from intently.evaluation.replays.gains import scored
from intently.evaluation.replays.history import (
    HeldOut,
    Split,
    held_out,
    keep_earlier,
    numbers_in,
    read_split,
    time_of_split,
)
from intently.evaluation.replays.orders import Orderer, check_method
from intently.evaluation.replays.propensities import curves_of
from intently.evaluation.replays.results import Replay
from intently.index import Index
from intently.store.activity import Activity
from intently.store.database import Database
from intently.store.folder import ACTIVITY
from intently.store.records import AMONG, among


def replay(
    *logs: str | Path,
    index: Index | str | Path | None = None,
    methods: Sequence[str] = ("auto",),
    split: Split = 0.2,
    sample: int = 2000,
    seed: int = 0,
    progress: OnProgress = silently,
    **reading: Any,
) -> Replay:
    """Learn from a log's earlier part, and estimate what re-ranking would have gained in the later one.

    Without `logs`, it is the index's own, which is never changed. `split` is the share to hold out, or the
    date from which to. At most `sample` different lists are re-ranked. `reading` is passed to `Index.learn`.
    """
    names, when = list(dict.fromkeys([methods] if isinstance(methods, str) else methods)), read_split(split)
    for name in names:
        check_method(name)
    if sample < 1 or seed < 0 or not names:
        raise QueryError("a replay needs a method, a sample of at least 1, and a seed from 0 up")
    with ExitStack() as stack:
        if not isinstance(index, Index):
            index = stack.enter_context(Index(index, progress=progress, create=False))
        activity, notes = stack.enter_context(_own_copy(index, logs, reading))
        db, oldest = activity.writer, oldest_kept(activity)
        progress(Progress("Splitting the log", 0, None))
        until = time_of_split(db, when, oldest)
        later = db.value("SELECT count(*) FROM visits WHERE stamp != 0 AND time >= ?", until)
        if untimed := db.value("SELECT count(*) FROM visits WHERE stamp = 0"):
            notes.append(f"Visits without a time are left out: {untimed:,}.")
        visits, listed_share = held_out(db, until, seed)
        keep_earlier(db, oldest, until)

        known = [visit for visit in visits if sum(each != UNKNOWN for each in numbers_in(visit.shown)) > 1]
        chosen = _sampled(clicked := [visit for visit in known if visit.worths], sample)
        if len(chosen) < len(clicked):
            notes.append(f"Only a random sample of the held-out lists was re-ranked: {sample:,}.")
        earlier = index.with_log(activity, until)
        places = {name: _places(earlier, db, name, chosen, progress) for name in names}
        kept = [at for at in range(len(chosen)) if all(each[at] is not None for each in places.values())]
        if not kept:
            raise QueryError(
                f"the log is too short: none of its {later:,} held-out visits has a click in a list of the index's pictures"
            )
        judged = [chosen[at] for at in kept]
        curves = curves_of(db, {visit.columns for visit in judged})
        sql = f"SELECT number FROM topics WHERE clicked_at NOT NULL AND number {AMONG}"
        taught = {number for (number,) in db.rows(sql, among({visit.topic for visit in known}))}
        # Lists that were not re-ranked are taken to be lost to the index as often as those that were.
        lost = {visit.shown for visit in chosen} - {visit.shown for visit in judged}
        tried, rate = {visit.shown for visit in chosen}, len(judged) / len(chosen)
        shares = np.array([each.shown not in lost if each.shown in tried else rate for each in known]) * listed_share / len(visits)
        return Replay(
            split=iso_time(until) or "",
            earlier_visits=db.value("SELECT count(*) FROM visits"),
            held_out_visits=later,
            replayable=round(float(shares.sum()), 4),
            with_earlier_clicks=round(float(shares @ [visit.topic in taught for visit in known]), 4),
            clicked_visits=len(judged),
            clients=len({visit.client for visit in judged}),
            is_bias_measured=all(each.is_measured for each in curves.values()),
            methods={
                name: scored(judged, [each for at in kept if (each := found[at]) is not None], curves, seed)
                for name, found in places.items()
            },
            notes=tuple(notes),
        )


@contextmanager
def _own_copy(index: Index, logs: Sequence[str | Path], reading: dict[str, Any]) -> Iterator[tuple[Activity, list[str]]]:
    """A log that may be cut up, and notes on how it was read."""
    with TemporaryDirectory() as folder, closing(Activity(Path(folder) / ACTIVITY)) as activity:
        notes = []
        if logs:
            configure(activity, None, MAX_RETENTION_DAYS)
            report = index.with_log(activity).learn(*logs, **reading)
        elif (original := Activity(index.path / ACTIVITY)).exists:
            with closing(original.connect()) as db:
                db.rows("VACUUM INTO ?", str(activity.path))
        yield activity, notes


def _sampled(visits: list[HeldOut], most: int) -> list[HeldOut]:
    """The first of them, as far as they show no more than so many different lists."""
    lists = set()
    for at, visit in enumerate(visits):
        lists.add((visit.text, visit.shown))
        if len(lists) > most:
            return visits[:at]
    return visits


def _places(earlier: Index, db: Database, method: str, visits: list[HeldOut], progress: OnProgress) -> list[Ints | None]:
    orderer, found = Orderer(earlier, method), {}
    lists = sorted({(visit.text, visit.shown) for visit in visits})  # a query's clicks are then read once
    for done, (text, shown) in enumerate(lists):
        progress(Progress(f"Replaying {method}", done, len(lists)))
        numbers = numbers_in(shown)
        rows = db.rows(f"SELECT number, key, picture FROM things WHERE number {AMONG}", among(numbers))
        things = {number: Thing(*names) for number, *names in rows}
        found[text, shown] = orderer.places(text, [things.get(each, Thing("", "")) for each in numbers])
    return [found[visit.text, visit.shown] for visit in visits]
