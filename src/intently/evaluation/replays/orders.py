"""Re-ordering logged lists, as the re-rank call would."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from intently.core.arrays import Ints
from intently.core.errors import QueryError
from intently.core.reports import OnProgress, Progress
from intently.core.visits import Thing
from intently.evaluation.replays.history import HeldOut, numbers_in
from intently.index import Index
from intently.ranking.choosing import method_named
from intently.ranking.method import Need
from intently.store.activity.access import Activity
from intently.store.activity.visits import things_numbered

WITHOUT_CLICKS = ":clicks=off"


def check_method(name: str) -> None:
    needs = method_named(name.removesuffix(WITHOUT_CLICKS)).needs
    for need in needs:
        if need not in (Need.WORDS, Need.WORDS_OR_EXAMPLE, Need.CLICKS):
            raise QueryError(f"the method {name} needs {need.value}, and a replay has only words and clicks")


def reordered(
    earlier: Index, activity: Activity, name: str, visits: Sequence[HeldOut], progress: OnProgress
) -> tuple[list[Ints | None], list[str]]:
    """For each visit, where its results now stand, or None if the index knows too few of them. Also notes."""
    method, found, refusals = name.removesuffix(WITHOUT_CLICKS), {}, Counter[str]()
    index = earlier if method == name else earlier.with_log(Activity(activity.path.with_name("no log")))
    lists = sorted({(visit.text, visit.shown) for visit in visits})  # a query's clicks are then read once
    for done, (text, shown) in enumerate(lists):
        progress(Progress(f"Replaying {name}", done, len(lists)))
        known = things_numbered(activity.reader, numbers := numbers_in(shown))
        things = [known.get(number, Thing("", "")) for number in numbers]
        try:
            found[text, shown] = _places(index, method, text, things)
        except QueryError as error:  # as for want of clicks, and then a site would show its own order
            found[text, shown] = np.arange(len(things))
            refusals[str(error)] += 1
    notes = [
        f"Lists that keep their order, since {why}: {count:,} of {len(lists):,}."
        for why, count in refusals.items()
    ]
    return [found[visit.text, visit.shown] for visit in visits], notes


def _places(index: Index, method: str, text: str, things: list[Thing]) -> Ints | None:
    """Nothing is fetched or read for an id, even if it is a URL or a path."""
    listed = [{"id": thing.key or thing.picture} for thing in things]
    ranked = index.rerank(text, listed, method=method, paths=False)
    # A caller's own picture is known by its id alone, and so is one whose key has gone.
    if lost := [each.index for each in ranked if each.problem and all(things[each.index])]:
        for at in lost:
            listed[at] = {"id": things[at].picture}
        ranked = index.rerank(text, listed, method=method, paths=False)
    return (
        np.argsort([each.index for each in ranked]) if sum(not each.problem for each in ranked) > 1 else None
    )
