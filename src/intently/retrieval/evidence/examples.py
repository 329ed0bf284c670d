"""Example pictures: from the index by id, or from outside as a file, bytes or an image."""

from dataclasses import dataclass, field
from pathlib import PurePath
from string import hexdigits
from typing import TypeAlias

import numpy as np
from PIL import Image

from intently.core.arrays import Floats
from intently.core.errors import PictureError, QueryError
from intently.core.example import Example
from intently.core.locations import names_a_picture_file
from intently.core.words import Text
from intently.ingest.callers.outside import Outside
from intently.retrieval.corpora.snapshot import Snapshot
from intently.store.catalogue.reader import LEAST_ID_CHARS

Given: TypeAlias = str | PurePath | bytes | Image.Image


@dataclass(frozen=True, slots=True)
class Stored:
    snapshot: Snapshot
    picture: int
    _read: dict[str, Floats] = field(default_factory=dict, compare=False)

    def features(self, family: str) -> Floats:
        if family not in self._read:
            self._read[family] = self.snapshot.picture_features(family, [self.picture])[0]
        return self._read[family]

    def text(self) -> Text:
        showing = np.flatnonzero(self.snapshot.candidates.pictures == self.picture)
        return tuple(run for text in self.snapshot.texts(showing) for run in text)


def example_of(given: Given, snapshot: Snapshot, outside: Outside) -> Example:
    if not isinstance(given, Given):
        raise QueryError(f"an example is an id, a Path, bytes or a PIL image, not {type(given).__name__}")
    try:
        id = given if isinstance(given, str) else outside.read(given, is_owners=True)
    except (PictureError, OSError) as error:
        name = given if isinstance(given, PurePath) else "the picture"
        raise QueryError(f"cannot use {name} as an example: {error}") from error
    if picture := snapshot.store.catalogue.find_picture(id):
        return Stored(snapshot, picture)
    if outsider := outside.recall(id):
        return outsider
    hint = "; to use a file, pass a Path" if names_a_picture_file(id) else ""
    if len(id) < LEAST_ID_CHARS and set(id) <= set(hexdigits):
        hint = f"; give at least {LEAST_ID_CHARS} of its characters"
    raise QueryError(f"no picture that has been read into this index has the id {id!r}{hint}")
