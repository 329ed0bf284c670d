"""Re-ordering logged lists, as the re-rank call would."""

from collections.abc import Sequence

import numpy as np

from intently.core.arrays import Ints
from intently.core.errors import QueryError
from intently.core.results import Ranked
from intently.core.visits import Thing
from intently.index import Index
from intently.ranking import method_named
from intently.ranking.method import Need

WITHOUT_CLICKS = ":clicks=off"


def check_method(name: str) -> None:
    needs = method_named(name.removesuffix(WITHOUT_CLICKS)).needs
    if Need.EXAMPLE in needs or Need.SELECTION in needs:
        raise QueryError(f"the method {name} needs an example picture, and a replay has only words")


class Orderer:
    """One method, on an index that knows only the earlier visits."""

    def __init__(self, earlier: Index, name: str) -> None:
        self._method = name.removesuffix(WITHOUT_CLICKS)
        self._index = earlier if self._method == name else earlier.with_log(until=0)

    def places(self, text: str, things: Sequence[Thing]) -> Ints | None:
        """Where each result now stands, or None if the index knows fewer than two of them."""
        names = [thing.key or thing.picture for thing in things]
        try:
            ranked = self._ranked(text, names)
            # A caller's own picture is known by its id alone, and so is one whose key has gone.
            if lost := {each.index for each in ranked if each.problem and things[each.index].key}:
                ranked = self._ranked(text, [things[at].picture if at in lost else name for at, name in enumerate(names)])
        except QueryError:  # such as for want of clicks on these words, and then a site would show its own order
            return np.arange(len(things))
        return np.argsort([each.index for each in ranked]) if sum(not each.problem for each in ranked) > 1 else None

    def _ranked(self, text: str, names: list[str]) -> list[Ranked]:
        """Nothing is fetched or read for an id, even if it is a URL or a path."""
        return self._index.rerank(text, [{"id": name} for name in names], method=self._method, paths=False)
