"""What the click log holds: searches, what they showed, and what was done with it."""

import hashlib
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from intently.core.limits import MAX_LOGGED_QUERY_CHARS

# What each action counts for. A dislike takes back that client's other actions on the picture.
WORTH = {"click": 1.0, "like": 1.5, "add_to_cart": 3.0, "purchase": 5.0, "dislike": -1.0}
UNKNOWN = 0  # the number of a thing that was shown, but that the index does not have
DAY = 86_400_000  # times are milliseconds since 1970


class Thing(NamedTuple):
    """One result, as the log knows it: a product by its key and first picture, or else a picture."""

    key: str
    picture: str

    @property
    def number(self) -> int:
        return _number_of_thing(self)


class Visit(NamedTuple):
    """One page of one search. Its id, stamp and text together tell it from all others."""

    id: str
    stamp: int  # its time as given, or 0
    text: str
    topic: int  # the number of `topic_of(text)`
    time: int
    client: str | None
    shown: bytes | None  # the things' numbers as little-endian int64, if they are known
    skipped: int = 0  # the results on earlier pages
    columns: int = 0  # 1 for a list, more for a grid, and 0 if that is not known
    matches: int | None = None
    is_narrowed: bool = False  # by an example, a sense or an order, so that it says little about others


def topic_of(text: str) -> str:
    """Queries that differ only in case and spacing share their clicks."""
    return folded(text[:MAX_LOGGED_QUERY_CHARS])


def folded(text: str) -> str:
    valid = text.encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFKC", valid).casefold().split())


def columns_in(said: Iterable[str]) -> dict[str, str]:
    """A log's columns by their roles, from texts such as "query=Term"."""
    return {role.strip(): name.strip() for role, _, name in (each.partition("=") for each in said)}


def iso_time(time: int) -> str:
    return (datetime(1970, 1, 1) + timedelta(milliseconds=time)).isoformat(timespec="milliseconds") + "Z"


def number_of(name: str) -> int:
    """Numbers that come from names do not depend on the order in which a log is read."""
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


@lru_cache(maxsize=1 << 15)
def _number_of_thing(thing: Thing) -> int:
    return number_of(f"{thing.picture} {thing.key}")
