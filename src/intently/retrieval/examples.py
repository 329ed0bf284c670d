"""Example pictures: from the index by id, or from outside as a file, bytes or an image."""

import io
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import TypeAlias

import numpy as np
from PIL import Image

from intently.core.arrays import Floats, unit
from intently.core.errors import PictureError, QueryError
from intently.core.query import VECTOR, Example
from intently.core.words import Text
from intently.imaging.decode import reduced
from intently.imaging.families import FAMILIES
from intently.imaging.prepare import Prepared, picture_id, prepare
from intently.ingest.decoder import Decoder
from intently.retrieval.snapshot import Snapshot
from intently.sources.fetch import fetch
from intently.store.model import Model

Given: TypeAlias = str | PurePath | bytes | Image.Image


@dataclass(frozen=True, slots=True)
class Stored:
    snapshot: Snapshot
    picture: int

    def features(self, family: str) -> Floats:
        values: Floats = self.snapshot.picture_features(family, [self.picture])[0]
        return unit(values) if family == VECTOR else values

    def text(self) -> Text:
        showing = np.flatnonzero(self.snapshot.candidates.pictures == self.picture)
        return tuple(run for text in self.snapshot.texts(showing) for run in text)


class _Outside:
    def __init__(self, prepared: Prepared, model: Model) -> None:
        self._prepared, self._model = prepared, model
        self._features = dict(prepared.features)

    def features(self, family: str) -> Floats:
        if family not in self._features:
            self._features[family] = (
                self._model.encoder().encode_picture(self._prepared.square)
                if family == VECTOR
                else FAMILIES[family](Image.open(io.BytesIO(self._prepared.preview)))
            )
        return self._features[family]

    def text(self) -> Text:
        return ()


class Examples:
    """Finds or reads examples. The latest outside ones are kept, so that paging does not embed again."""

    def __init__(self, model: Model) -> None:
        self._model, self._decoder = model, Decoder()
        self._outside = lru_cache(16)(self._read)

    def close(self) -> None:
        self._outside.cache_clear()
        self._decoder.close()

    def example(self, given: Given, snapshot: Snapshot) -> Example:
        catalogue = snapshot.store.catalogue
        if isinstance(given, str):
            if picture := catalogue.find_picture(given):
                return Stored(snapshot, picture)
            hint = "; to use a file, pass a Path" if os.path.exists(given) else ""
            raise QueryError(f"no picture that has been read into this index has the id {given!r}{hint}")
        if not isinstance(given, Given):
            raise QueryError(f"an example is an id, a Path, bytes or a PIL image, not {type(given).__name__}")
        try:
            if isinstance(given, Image.Image):
                space = self._model.space()
                return _Outside(prepare(reduced(given.copy()), space.side, space.resample), self._model)
            data = given if isinstance(given, bytes) else fetch(os.path.abspath(os.path.expanduser(given)))
            picture = catalogue.picture_with(picture_id(data))
            return Stored(snapshot, picture) if picture else self._outside(data)
        except (PictureError, OSError) as error:
            name = given if isinstance(given, PurePath) else "the picture"
            raise QueryError(f"cannot use {name} as an example: {error}") from error

    def _read(self, data: bytes) -> Example:
        return _Outside(self._decoder.prepare(data, self._model.space()), self._model)
