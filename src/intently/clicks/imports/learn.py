"""Importing logs: all are read into the stage, and only then merged, so a refusal changes nothing."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from intently.clicks import privacy
from intently.clicks.bias import refit
from intently.clicks.forgetting import expire, forget_marked, mark_forgotten, scrub
from intently.clicks.imports.databases import read_database
from intently.clicks.imports.formats.reading import STANDARD_INPUT, check_roles, logs_at, read_log
from intently.clicks.imports.intake import Intake
from intently.clicks.imports.merging import Merger
from intently.clicks.imports.tally import TOO_OLD, Tally
from intently.clicks.recounting import counting_later
from intently.clicks.things import Things
from intently.core.errors import SourceError
from intently.core.reports import LearnReport, OnProgress, Progress
from intently.store.activity.access import Activity
from intently.store.activity.staging import staging
from intently.store.caches.searches import Cache
from intently.store.database import is_part_of_database

_MANY_REPEATS = 50


def learn(
    activity: Activity,
    cache: Cache,
    things: Things,
    logs: Sequence[str | Path],
    columns: Mapping[str, str | int],
    progress: OnProgress,
) -> LearnReport:
    if not (files := logs_at(logs)):
        raise SourceError("name a log to learn from")
    check_roles(said := {role: str(name) for role, name in columns.items()})
    tally = Tally(["standard input" if each == STANDARD_INPUT else each for each in files])
    with staging(activity) as db:
        pseudonym, oldest = privacy.pseudonyms(db), privacy.oldest_kept(activity)
        intake = Intake(db, things, pseudonym, tally)
        for number, file in enumerate(files):
            is_ours = file != STANDARD_INPUT and is_part_of_database(Path(file))
            read = read_database(file, things) if is_ours else read_log(file, said, pseudonym)
            for lines in intake.take(number, read):
                progress(Progress("Reading logs", lines))
        mark_forgotten(db, db.rows("SELECT * FROM forgettings"))
        if forgotten := forget_marked(db):
            cache.keep_only(-1)
        expire(db, oldest)
        db.rows("PRAGMA foreign_keys = OFF")  # checking them takes time, and nothing more is deleted
        merger = Merger(db, tally, progress)
        with counting_later(db):
            merger.merge(privacy.now(), oldest)
            refit(db)
        client, repeats = merger.most_repeating()

    warnings = []
    if forgotten:
        with activity.alone(), closing(activity.connect()) as db:
            scrub(activity, db)
        warnings.append(
            f"{forgotten:,} of the index's visits were deleted, as their clients asked to be forgotten"
        )
    if intake.partly_known:
        warnings.append(
            f"pictures that the index lacks are in {intake.partly_known:,} of the lists of results, such as "
            f"{intake.first_partly_known}; add them and learn again to fill their places"
        )
    if repeats > max(merger.visits / 2, _MANY_REPEATS):
        warnings.append(
            f"{repeats:,} visits of the client {client!r} repeat its queries, and do not count; if that id "
            "stands for many people, forget it, take it out of the log, and learn again"
        )
    if any(each.kind == TOO_OLD for each in tally.skipped):
        warnings.append(
            f"visits are kept for {privacy.retention_days(activity):,} days; to learn from older ones, "
            "run `intently log keep DAYS` and learn again"
        )
    return LearnReport(
        intake.lines, merger.visits, merger.events, dict(tally.ignored.most_common()), tally.skipped, warnings
    )
