"""A table's rows, as totals of clicks or as what each visit showed."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter

from intently.clicks.imports.formats.clickture import CLICKTURE_ROLES
from intently.clicks.imports.formats.records import (
    MOST,
    NO_ORDINAL,
    SHOWN,
    BrokenError,
    Event,
    Ignored,
    Record,
    Records,
    Search,
    Total,
    action_named,
    derived_id,
    id_of,
)
from intently.clicks.imports.formats.times import time_of
from intently.core.numbers import whole_number
from intently.core.visits import DAY
from intently.sources.tables.headers import PATH_COLUMNS, plain_name

# The usual names of each role's column, in order of preference.
ROLES = {
    "query": "query userquery searchquery querytext searchterm searchterms keyword keywords search term q",
    "item": "item itemid objectid imageid imagekey pictureid picture photoid photo productid product sku "
    f"docid documentid doc resultid result key {' '.join(PATH_COLUMNS)} id",
    "clicks": "clicks clickcount numclicks nclicks totalclicks clicked isclicked isclick click count",
    "position": "position pos rank ordinal",
    "visit": "visit visitid queryid searchid requestid rankingid sessionid session sessid",
    "client": "client clientid userid user visitorid visitor customerid anonid ip ipaddress",
    "time": "time timestamp datetime eventtime querytime createdat ts date day",
    "action": "action actionname eventtype eventname event interaction",
}
_ANSWERS = dict.fromkeys(("true", "yes", "y", "t"), 1) | dict.fromkeys(("false", "no", "n", "f", "", "-"), 0)

Pseudonym = Callable[[str], str]


def roles_in(header: Sequence[str], said: Mapping[str, str]) -> dict[str, int]:
    """Each role's column. One that is `said` goes by its name, or by its number from 1."""
    places = {str(at + 1): at for at in range(len(header))}
    places |= {plain_name(name): at for at, name in reversed([*enumerate(header)])}
    roles = {role: places[plain_name(name)] for role, name in said.items() if plain_name(name) in places}
    for role, usual in ROLES.items():
        free = [
            places[name] for name in usual.split() if name in places and places[name] not in roles.values()
        ]
        if free and role not in said:
            roles[role] = free[0]
    return roles


class Rows:
    """Reads the rows under one header. Those that name no visit and no client are totals.

    A row of one click may be one person's, so such rows add up. Clickture has no row twice.
    """

    def __init__(self, roles: Mapping[str, int], pseudonym: Pseudonym) -> None:
        self._adds_up = roles is not CLICKTURE_ROLES
        self._cells = itemgetter(*(roles.get(role, -1) for role in ROLES))
        self._pseudonym, self._width = pseudonym, max(roles.values()) + 1
        self._has_visits, self._has_clicks = "visit" in roles or "client" in roles, "clicks" in roles
        self._has_actions = "action" in roles
        self._latest: tuple[object, str] = (None, "")

    def read(self, cells: list[str]) -> Records:
        cells += [""] * (max(self._width - len(cells), 0) + 1)  # the last serves the roles without a column
        text, item, clicks, position, visit, client, when, said = self._cells(cells)
        if not item:
            raise BrokenError("the row names no picture")
        count, time = _whole(clicks) if self._has_clicks else 1, _time_of(when)
        action = (
            action_named(said) if said else SHOWN if self._has_actions and not self._has_clicks else "click"
        )
        if not action:
            return (Ignored(said),)
        if not self._has_visits:
            if not text or (self._has_clicks and not clicks):
                raise BrokenError("the row has no count" if text else "the row has no query")
            if not count or action == SHOWN:
                return (Ignored("no clicks"),)
            return (Total(text, time, item, action, 0 if count == 1 and self._adds_up else count),)

        # A visit's rows may each have a time of their own, and its number may return on another day.
        client, records = self._pseudonym(id_of(client)), list[Record]()
        ordinal = _whole(position) if position else NO_ORDINAL
        stamp = time - time % DAY if visit else time
        if (identity := (visit, text, client, stamp)) != self._latest[0]:
            self._latest = identity, derived_id(*identity)
            records.append(Search(self._latest[1], stamp, 0, text, client))
        id = self._latest[1]
        if self._has_clicks or action == SHOWN:
            records.append(Event(id, time, client, item, SHOWN, ordinal))
        if count and action != SHOWN:
            records.append(Event(id, time, client, item, action, ordinal))
        return tuple(records)


_time_of = lru_cache(64)(time_of)


@lru_cache(4096)
def _whole(cell: str) -> int:
    if cell.casefold() in _ANSWERS:
        return _ANSWERS[cell.casefold()]
    if (number := whole_number(cell)) is not None and number <= MOST:
        return number
    raise BrokenError(f"{cell[:40]!r} is not a whole number from 0 to {MOST:,}")
