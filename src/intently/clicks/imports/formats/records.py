"""What every format of log comes to. A time is in milliseconds, and 0 if it is not given."""

from functools import lru_cache

from msgspec import Struct

from intently.core.limits import MAX_LOGGED_NAME_CHARS
from intently.core.visits import number_of
from intently.sources.tables.headers import plain_name

SHOWN = "shown"  # the action of an impression
FORGET = "intently_forget"  # the action by which our exports pass a forgetting on
NO_ORDINAL = -1
MOST = 10**9  # of an ordinal, an offset or a count

_SPELLINGS = {
    SHOWN: "impression impressions view viewed shown",
    "click": "click clicks clicked clickthrough itemclick productclick resultclick selectitem watch",
    "like": "like liked favorite favourite wishlist addtowishlist thumbsup",
    "dislike": "dislike disliked thumbsdown",
    "add_to_cart": "addtocart addedtocart cart cartadd addcart addtobasket basket addtobag",
    "purchase": "purchase purchased buy bought order ordered conversion transaction",
}
_ACTIONS = {spelling: action for action, spellings in _SPELLINGS.items() for spelling in spellings.split()}

Name = str | int


class BrokenError(ValueError):
    """Why a line cannot be read."""


class Search(Struct, gc=False):
    id: str
    stamp: int  # with its id and text, tells it from others
    time: int
    text: str
    client: str
    hits: list[Name] | None = None
    skipped: int = 0
    columns: int = 0
    matches: int = -1
    is_narrowed: bool = False
    concept: str = ""  # the one that the searcher chose


class Event(Struct, gc=False):
    search: str
    time: int
    client: str
    item: Name
    action: str
    ordinal: int = NO_ORDINAL
    count: int = 1
    spot: float = 0.0  # orders the impressions that have coordinates and no ordinal
    is_stray: bool = False  # nobody has checked yet that its search showed the item


class Total(Struct, gc=False):
    """Clicks that belong to no known visit. A count of 0 stands for a row that is one click."""

    text: str
    time: int
    item: Name
    action: str
    count: int


class Forgetting(Struct, gc=False):
    digest: int  # of the client's id
    time: int


class Ignored(Struct, gc=False):
    kind: str


class Broken(Struct, gc=False):
    reason: str


Record = Search | Event | Total | Forgetting | Ignored | Broken
Records = tuple[Record, ...]
Line = tuple[int, Records]  # with its number


@lru_cache(256)
def action_named(spelling: str) -> str | None:
    return _ACTIONS.get(plain_name(spelling))


def id_of(given: Name | None) -> str:
    id = given if type(given) is str else "" if given is None else str(given)
    if len(id) > MAX_LOGGED_NAME_CHARS or not id.isprintable():
        raise BrokenError(f"an id is up to {MAX_LOGGED_NAME_CHARS} printable characters")
    return id


def derived_id(*parts: object) -> str:
    """For a search that has none, so that it is the same search when its log is read again."""
    return f"{number_of(repr(parts)) % (1 << 64):016x}"


def whole(value: object, otherwise: int, least: int = 0, most: int = MOST) -> int:
    """Free-form attributes may mean something else to their writer, so an odd one is passed over."""
    if type(value) is int:
        return value if least <= value <= most else otherwise
    if isinstance(value, str) and value.isdecimal() and len(value) < 11:
        value = float(value)
    return int(value) if isinstance(value, float) and least <= value <= most else otherwise
