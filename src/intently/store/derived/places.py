"""The table of places that searches read: a column of numbers for each thing that they ask of all.

Places lie in order of row, and keep their positions until the table is compacted. A *candidate* is a picture
under one of the owner's keys, or under none. A *group* is a key, or else a picture. Each of the two is
numbered by the position of its first place.
"""

import hashlib
from collections.abc import Sequence

import numpy as np

from intently.core.arrays import Ints, Mask, is_among
from intently.core.items import TEXT_WEIGHTS
from intently.core.locations import named_like_a_picture
from intently.store.catalogue.records import StoredPlace
from intently.store.derived.mapped import Arrays

Places = Arrays

GONE = np.iinfo(np.int32).max  # as `written`, for a place that was removed
_LONGEST = np.iinfo(np.uint16).max

_LINK = {
    "row": "i8",
    "picture": "i8",  # 0 while there is none
    "key": "i8",  # a hash of the source and the owner's key, or 0
    "is_listed": "?",  # is not hidden, and has a picture or is expected to get one
    "has_cells": "?",
}
_COLUMNS = {
    **_LINK,
    **dict.fromkeys(TEXT_WEIGHTS, "u2"),  # the number of tokens in each kind of text
    "candidate": "i8",  # this and the next are -1 unless it is listed
    "group": "i8",
    "written": "i4",  # the edition in which its text last changed
    "changed": "i4",  # and that in which anything did
}

Link = tuple[int, int, int, bool, bool]


def new_places(rows: Ints) -> Places:
    places = {name: np.zeros(len(rows), kind) for name, kind in _COLUMNS.items()}
    places["row"][:], places["candidate"][:], places["group"][:] = rows, -1, -1
    return places


def with_rows(places: Places, rows: Ints) -> Places:
    """The table with room for these rows. Row numbers only rise, so new ones go last."""
    more = new_places(rows[rows > places["row"][-1:].max(initial=0)])
    return {name: np.append(places[name], more[name]) for name in _COLUMNS} if len(more["row"]) else places


def put_links(places: Places, at: Ints, links: Sequence[Link]) -> None:
    for name, values in zip(_LINK, zip(*links, strict=True), strict=False):
        places[name][at] = values


def put_lengths(places: Places, at: Ints, lengths: Sequence[Sequence[int]]) -> None:
    for kind, values in zip(TEXT_WEIGHTS, zip(*lengths, strict=True), strict=False):
        places[kind][at] = np.minimum(values, _LONGEST)


def clear(places: Places, at: Ints) -> None:
    for name in (*list(_LINK)[1:], *TEXT_WEIGHTS):
        places[name][at] = 0
    places["written"][at] = GONE


def compacted(places: Places) -> Places:
    is_kept = places["written"] != GONE
    kept, moved = {name: each[is_kept] for name, each in places.items()}, np.append(is_kept.cumsum() - 1, -1)
    return kept | {name: moved[kept[name]] for name in ("candidate", "group")}


def regroup(places: Places, changed: Ints, former_pictures: Ints) -> None:
    """Number anew all groups that the changed places were in, or may have joined."""
    pictures, keys = np.append(former_pictures, places["picture"][changed]), places["key"][changed]
    is_touched: Mask = is_among(places["picture"], pictures[pictures != 0])
    is_touched |= is_among(places["key"], keys[keys != 0])
    is_touched[changed] = True
    groups = places["group"][is_touched]
    is_touched |= is_among(places["group"], groups[groups >= 0])
    places["candidate"][changed] = places["group"][changed] = -1
    _number(places, np.flatnonzero(is_touched & places["is_listed"]))


def _number(places: Places, listed: Ints) -> None:
    pictures, keys = places["picture"][listed], places["key"][listed]
    # A place that awaits its picture is a picture of its own.
    subjects = _firsts(np.where(pictures, pictures, -places["row"][listed]))
    # A bare file goes with a row that shows the same picture, so that the picture is not listed twice.
    key_of_subject = np.zeros(len(listed), np.int64)
    key_of_subject[subjects[keys != 0][::-1]] = keys[keys != 0][::-1]
    keys = np.where(keys, keys, key_of_subject[subjects])
    groups = _firsts(np.where(keys, keys, -1 - subjects))
    places["group"][listed] = listed[groups]
    places["candidate"][listed] = listed[_firsts(groups * len(listed) + subjects)]


def _firsts(values: Ints) -> Ints:
    """For each value, where it first occurs."""
    _, first, numbers = np.unique(values, return_index=True, return_inverse=True)
    return first[numbers]


def key_number(source: str, key: str | None) -> int:
    return int.from_bytes(hashlib.sha256(ascii((source, key)).encode()).digest()[:7]) if key else 0


def link_of(place: StoredPlace) -> Link:
    if place.picture:
        is_listed = min(place.picture.width, place.picture.height) >= place.description.least_side
    else:
        is_listed = place.problem is None and (bool(place.origin) or named_like_a_picture(place.location))
    return (
        place.row,
        place.picture_row or 0,
        0 if place.is_hidden else key_number(place.source, place.description.key),
        is_listed and not place.is_hidden,
        bool(place.description.fields),
    )
