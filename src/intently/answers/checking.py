"""Checking a whole index."""

from intently.clicks.checking import check_log
from intently.core.checks import CheckReport, Problem
from intently.core.reports import OnProgress, Progress
from intently.store.checks.files import check_files
from intently.store.folder import ANEW
from intently.store.snapshots.seal import Seal
from intently.store.store import Store


def check(store: Store, progress: OnProgress) -> CheckReport:
    report = CheckReport()
    if store.is_read_only:
        progress(Progress("Checking the snapshot's files"))
        for name in Seal.of(store.folder).changed_in(store.folder):
            report.problems.append(Problem("snapshot", f"{name} is missing, or not as it was written", ANEW))
    check_files(store, report, progress)
    progress(Progress("Checking the click log"))
    for log in dict.fromkeys((store.activity, store.visits)):
        if log.path.exists():
            check_log(log, report)
    return report
