"""The lists that visits showed, put together from impressions and from earlier imports."""

import json
import struct
from itertools import zip_longest

from intently.core.limits import MAX_LOGGED_HITS
from intently.core.visits import UNKNOWN


def list_of(impressions: str, first: int, skipped: int) -> bytes | None:
    """From a JSON list of ordinals, spots and things. Ordinals count from `first`, on this page or on all."""
    seen = sorted(json.loads(impressions))
    if placed := [each for each in seen if each[0] >= first]:
        first += skipped if placed[0][0] - first >= skipped else 0
        at = {ordinal - first: thing for ordinal, _, thing in placed if thing}
        things = [at.get(place, UNKNOWN) for place in range(min(placed[-1][0] - first + 1, MAX_LOGGED_HITS))]
    else:
        things = [*{thing or spot: thing for _, spot, thing in seen if spot}.values()][:MAX_LOGGED_HITS]
    return _packed(things) if things else None


def filled(old: bytes | None, new: bytes | None) -> bytes | None:
    """A list gains the pictures that it did not know, unless the new one contradicts it."""
    if old is None or new is None or old == new:
        return new if old is None else old
    pairs = list(
        zip_longest(*(struct.unpack(f"<{len(each) // 8}q", each) for each in (old, new)), fillvalue=0)
    )
    if any(one and other and one != other for one, other in pairs):
        return old
    return _packed([one or other for one, other in pairs])


def _packed(things: list[int]) -> bytes:
    return struct.pack(f"<{len(things)}q", *things)
