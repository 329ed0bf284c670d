"""The catalogue's records, and how their values are written."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from intently.core.arrays import Floats
from intently.core.items import Description
from intently.core.locations import folder_prefix

WITHIN = "(places.location = ? OR (places.location >= ? AND places.location < ?))"
AMONG = "IN (SELECT value FROM json_each(?))"
IS_PENDING = "(is_due AND problem IS NULL)"

_PARTS = Description.__slots__
_parts_of, _to_json = attrgetter(*_PARTS), json.JSONEncoder(check_circular=False).encode


@dataclass(frozen=True, slots=True)
class Picture:
    id: str
    look: str
    width: int
    height: int
    bytes: int
    taken: str | None


class NewPicture(NamedTuple):
    """Its values are as the catalogue stores them, so that the one writer has nothing left to convert."""

    look: str
    width: int
    height: int
    size: int
    taken: str | None
    embedded: str  # what its metadata says, as JSON
    features: dict[str, bytes]  # without the vector, if a picture with the same look has one


@dataclass(frozen=True, slots=True)
class StoredPlace:
    row: int
    location: str
    source: str
    description: Description
    problem: str | None
    picture_row: int | None
    picture: Picture | None
    origin: str | None
    is_hidden: bool = False


def within(location: str) -> tuple[bytes, bytes, bytes]:
    """The parameters of `WITHIN`, which holds for a location and all below it."""
    prefix = os.fsencode(folder_prefix(location))
    return os.fsencode(location), prefix, prefix[:-1] + bytes([prefix[-1] + 1])


def among(rows: Iterable[Any]) -> str:
    """The parameter of `AMONG`."""
    return json.dumps(rows.tolist() if isinstance(rows, np.ndarray) else list(rows))


def description_json(description: Description) -> str:
    values = {name: value for name, value in zip(_PARTS, _parts_of(description), strict=True) if value}
    return _to_json(values)


def description_from(text: str) -> Description:
    description = Description(**json.loads(text))
    if description.date:
        description.date = (description.date[0], description.date[1])
    return description


def feature_bytes(values: Floats) -> bytes:
    return values.astype("<f2").tobytes()


def features_from(blobs: list[bytes]) -> Floats:
    """One row for each blob."""
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1 if blobs else 0).astype(np.float32)
