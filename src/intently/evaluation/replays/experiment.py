"""A replay, from the log to the verdicts."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from intently.clicks.privacy import configure, oldest_kept
from intently.core.errors import QueryError
from intently.core.limits import MAX_RETENTION_DAYS
from intently.core.reports import OnProgress, Progress, silently
from intently.core.visits import iso_time
from intently.evaluation.replays.gains import scored
from intently.evaluation.replays.history import (
    HeldOut,
    Later,
    Split,
    read_split,
    split_off,
)
from intently.evaluation.replays.orders import check_method, reordered
from intently.evaluation.replays.propensities import curves_of
from intently.evaluation.replays.results import Replay
from intently.index import Index
from intently.store.activity.access import Activity
from intently.store.catalogue.records import AMONG, among
from intently.store.database import Database
from intently.store.folder import ACTIVITY


def replay(
    *logs: str | Path,
    index: Index | str | Path | None = None,
    methods: Sequence[str] = ("auto",),
    split: Split = 0.2,
    sample: int = 2000,
    seed: int = 0,
    columns: Mapping[str, str | int] | None = None,
    progress: OnProgress = silently,
) -> Replay:
    """Learn from a log's earlier part, and estimate what re-ranking would have gained in the later one.

    `logs` and `columns` are as for `Index.learn`; without them it reads the index's own log.
    `split` is the share to hold out, or the date from which to. Up to `sample` different lists are re-ranked.
    """
    names, when = list(dict.fromkeys([methods] if isinstance(methods, str) else methods)), read_split(split)
    for name in names:
        check_method(name)
    if sample < 1 or seed < 0 or not names:
        raise QueryError("a replay needs a method, a sample of at least 1, and a seed from 0 up")
    with ExitStack() as stack:
        if not isinstance(index, Index):
            index = stack.enter_context(Index(index, progress=progress, create=False))
        folder = stack.enter_context(TemporaryDirectory())
        activity = stack.enter_context(closing(Activity(Path(folder) / ACTIVITY)))
        notes = _import(index, activity, logs, columns) if logs else _copy(index, activity)
        progress(Progress("Splitting the log"))
        later = split_off(activity.writer, when, oldest_kept(activity), seed)
        found = _replayed(
            index.with_log(activity, later.since), activity, later, names, sample, seed, progress
        )
    return replace(found, notes=(*notes, *later.notes, *found.notes))


def _import(
    index: Index, activity: Activity, logs: Sequence[str | Path], columns: Mapping[str, str | int] | None
) -> list[str]:
    configure(activity, None, MAX_RETENTION_DAYS)
    report = index.with_log(activity).learn(*logs, columns=columns)
    skips = [
        f"Lines skipped ({each.kind}): {each.count:,}, such as {first.location}: {first.reason}"
        for each in report.skipped
        for first in each.examples[:1]
    ]
    if not report.visits:
        raise QueryError(" ".join(["no search could be read from that log.", *skips[:1]]))
    return [*skips, *report.warnings]


def _copy(index: Index, activity: Activity) -> list[str]:
    if (original := Activity(index.path / ACTIVITY)).exists:
        with closing(original.connect()) as db:
            db.rows("VACUUM INTO ?", str(activity.path))
    return []


def _replayed(
    earlier: Index,
    activity: Activity,
    later: Later,
    names: list[str],
    sample: int,
    seed: int,
    progress: OnProgress,
) -> Replay:
    tried, places = _sampled(clicked := [each for each in later.visits if each.worths], sample), {}
    notes = [f"Only a random sample of the held-out lists was re-ranked: {sample:,}."] * (
        len(tried) < len(clicked)
    )
    for name in names:
        places[name], said = reordered(earlier, activity, name, tried, progress)
        notes += said
    kept = [at for at in range(len(tried)) if all(each[at] is not None for each in places.values())]
    if not (judged := [tried[at] for at in kept]):
        raise QueryError(
            f"the log is too short: none of its {later.count:,} held-out visits has a click in a list "
            "of the index's pictures"
        )
    db = activity.reader
    curves = curves_of(db, {visit.columns for visit in judged})
    return Replay(
        iso_time(later.since),
        db.value("SELECT count(*) FROM visits"),
        later.count,
        *_coverage(db, later, tried, judged),
        clicked_visits=len(judged),
        clients=len({visit.client for visit in judged}),
        is_bias_measured=all(each.is_measured for each in curves.values()),
        methods={
            name: scored(judged, [each for at in kept if (each := found[at]) is not None], curves, seed)
            for name, found in places.items()
        },
        notes=tuple(notes),
    )


def _coverage(db: Database, later: Later, tried: list[HeldOut], judged: list[HeldOut]) -> tuple[float, float]:
    """Lists that were not re-ranked are taken to have left the index as often as those that were."""
    is_known = {visit.shown: 0.0 for visit in tried} | {visit.shown: 1.0 for visit in judged}
    known = np.array([is_known.get(visit.shown, len(judged) / len(tried)) for visit in later.visits])
    sql = f"SELECT number FROM topics WHERE clicked_at NOT NULL AND number {AMONG}"
    clicked = {number for (number,) in db.rows(sql, among({visit.topic for visit in later.visits}))}
    taught = known * [visit.topic in clicked for visit in later.visits]
    return round(later.share * float(known.mean()), 4), round(later.share * float(taught.mean()), 4)


def _sampled(visits: list[HeldOut], most: int) -> list[HeldOut]:
    """The first of them, as far as they show no more than so many different lists."""
    lists = set()
    for at, visit in enumerate(visits):
        lists.add((visit.text, visit.shown))
        if len(lists) > most:
            return visits[:at]
    return visits
