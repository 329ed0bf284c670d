"""Whether the log is sound, and its tallies are those of its visits."""

from contextlib import ExitStack, closing

from intently.clicks.recounting import is_uncounted, recount
from intently.core.checks import CheckReport, Problem
from intently.core.errors import BusyError, DamagedError
from intently.core.limits import VISITS_LEARNED_FROM
from intently.store.activity.access import Activity, SharedDatabase
from intently.store.activity.migrations import FORMAT
from intently.store.activity.visits import CLICKED_AT, FAVOURITES, VISITS_AND_PEOPLE
from intently.store.folder import ANEW

_BROKEN = {
    "settings that cannot be read": "settings WHERE NOT json_valid(value)",
    "lists of results that are cut short": "visits WHERE length(shown) % 8",
}
# Clicks are counted again only at a click, so among more visits than count they may lag.
_FEW = f"visits < {VISITS_LEARNED_FROM}"
_KEPT = f"SELECT topic, thing, clicks FROM favourites JOIN topics ON number = topic WHERE {_FEW}"
_MISCOUNTED = {
    "visits whose query is not listed": "visits WHERE topic NOT IN (SELECT number FROM topics)",
    "queries with a wrong count of visits": f"topics WHERE (visits, people) != {VISITS_AND_PEOPLE}",
    "queries with a wrong time of the last click": f"topics WHERE {_FEW} AND clicked_at IS NOT {CLICKED_AT}",
    "counts of clicks that are wrong or missing": f"({FAVOURITES.format(_FEW)} EXCEPT {_KEPT})",
    "counts of clicks that nobody made": f"({_KEPT} EXCEPT {FAVOURITES.format(_FEW)})",
}


def check_log(activity: Activity, report: CheckReport) -> None:
    try:
        with closing(activity.connect()) as db:
            if not (faults := db.flaws() or db.counted(_BROKEN)):
                _check_tallies(activity, db, report)
    except DamagedError as error:
        faults = [error.fault]
    remedy = ANEW if activity.is_read_only else FORMAT.remedy
    report.problems += [Problem("click log", fault, remedy) for fault in faults]


def _check_tallies(activity: Activity, db: SharedDatabase, report: CheckReport) -> None:
    if activity.is_read_only:
        report.problems += [Problem("click log", fault, ANEW) for fault in db.counted(_MISCOUNTED)]
        return
    with ExitStack() as turn:
        try:
            turn.enter_context(activity.alone(1))
        except BusyError as error:
            report.unchecked.append(f"the click log's tallies, since {error}")
            return
        if is_uncounted(db):
            recount(db)
        if faults := db.counted(_MISCOUNTED):
            recount(db)
            report.problems += [Problem("click log", each, "all were counted again", True) for each in faults]
