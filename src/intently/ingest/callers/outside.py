"""Callers' own pictures and texts, which are embedded once and remembered, but not indexed."""

import hashlib
import io
import os
import struct
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from queue import LifoQueue
from typing import TypeAlias

import numpy as np
from cachetools import TTLCache
from PIL import Image

from intently.core.arrays import Floats, unit
from intently.core.errors import PictureError, TooLargeError
from intently.core.limits import MAX_OUTSIDE_BYTES, MAX_OUTSIDE_PIXELS, MAX_PIXELS
from intently.core.machine import usable_cores
from intently.core.memo import Recent
from intently.core.query import VECTOR
from intently.core.region import Box, Keypoints
from intently.core.words import Text
from intently.encoding.calibration import calibration_of
from intently.imaging.features.families import FAMILIES, blank_features
from intently.imaging.prepare import Prepared, picture_id, prepare
from intently.ingest.callers.crops import Pixels, cut
from intently.ingest.callers.errands import Errands
from intently.ingest.decoder import Decoder
from intently.sources.fetch import fetch
from intently.store.model import Model
from intently.store.store import Store

_DAY = 24 * 3600.0
_FEATURES_SECONDS, _URL_SECONDS, _FAILURE_SECONDS = 30 * _DAY, _DAY, 60.0
_AT_HAND = 4096  # pictures, at 12 KB each
_AT_HAND_SECONDS = 600.0
_DOWNLOADS = 12
_TEXT_CHARS = 1000
_CUTTINGS = 64
_DETAIL, _UPLOAD_DETAIL = 4, 2  # times a preview's size, so that a small box stays sharp
_SIZE = struct.Struct("<II")
_TEXT_SCALE = 0.5


@dataclass(frozen=True, slots=True)
class Url:
    address: str


@dataclass(frozen=True, slots=True)
class Caption:
    """A text that stands in for the picture that it describes."""

    text: str


Picture: TypeAlias = PurePath | bytes | Image.Image
Thing: TypeAlias = Picture | Url | Caption


@dataclass(frozen=True, slots=True)
class Outsider:
    id: str
    values: dict[str, Floats] = field(compare=False)

    def features(self, family: str) -> Floats:
        return self.values[family]

    def text(self) -> Text:
        return ()


@dataclass(frozen=True, slots=True)
class Cutting:
    """What a search needs of a box on a picture."""

    shares: Box  # of the picture's width and height
    inside: Outsider
    keypoints: Keypoints = field(compare=False)


class Outside:
    """Gives each thing an id, under which it is in the index or can be recalled. Only uploads keep pixels."""

    def __init__(self, store: Store, model: Model, allowed_hosts: Collection[str]) -> None:
        self._store, self._model, self._allowed_hosts = store, model, list(map(_host, allowed_hosts))
        self._decoders = [Decoder() for _ in range(usable_cores())]
        self._idle = LifoQueue[Decoder]()  # whoever holds one may use a core
        for decoder in self._decoders:
            self._idle.put(decoder)
        self._downloads, self._readings = Errands(_DOWNLOADS), Errands(usable_cores())
        self._turn = threading.Lock()
        self._at_hand: TTLCache[str, Outsider] = TTLCache(_AT_HAND, _AT_HAND_SECONDS)
        self._failures: TTLCache[Url, str] = TTLCache(_AT_HAND, _FAILURE_SECONDS)
        self._cuttings = Recent[object, Cutting](_CUTTINGS)
        self._later: dict[Model, Outside] = {}

    def of(self, model: Model) -> "Outside":
        """Nothing that it has at hand serves a later model."""
        with self._turn:
            if model is not self._model and model not in self._later:
                self._later[model] = Outside(self._store, model, self._allowed_hosts)
            return self._later.get(model, self)

    def close(self) -> None:
        for later in self._later.values():
            later.close()
        self._downloads.close()
        self._readings.close()
        for decoder in self._decoders:
            decoder.kill()
            decoder.close()

    def recall(self, id: str) -> Outsider | None:
        with self._turn:
            found = self._at_hand.get(id)
        if found or not (id.isascii() and (kept := self._store.memory.get(self._name(id)))):
            return found
        with np.load(io.BytesIO(kept)) as stored:
            return self._hold(id, dict(stored))

    def read(self, thing: Thing, is_owners: bool = False) -> str:
        """Read a thing now, unless it is known. The owner's pictures may be as large as indexed ones."""
        if isinstance(thing, Url):
            return self._url_id(thing) or self._download(thing)
        if isinstance(thing, PurePath):
            return self.read(_bytes_at(thing), is_owners=True)
        if isinstance(thing, bytes) and len(thing) > MAX_OUTSIDE_BYTES and not is_owners:
            raise TooLargeError.of_bytes(MAX_OUTSIDE_BYTES)
        if not self._is_known(id := _digest(thing)):
            with self._core() as decoder:
                if not self._is_known(id):  # a copy may have been read meanwhile
                    self._keep(id, self._features(thing, decoder, is_owners))
        return id

    def remember(self, picture: bytes) -> str:
        """Read a picture, and keep it for the full time from now."""
        if outsider := self.recall(id := self.read(picture)):
            self._keep(id, outsider.values)
            kept = self.upload(id) or self.pixels(picture, is_owners=False)
            self._store.uploads.put(id, _SIZE.pack(kept.width, kept.height) + kept.jpeg, _DAY)
        return id

    def upload(self, id: str) -> Pixels | None:
        """Those of a picture that was remembered within a day, so that a box can be drawn on it."""
        kept = self._store.uploads.get(id)
        return Pixels(kept[_SIZE.size :], *_SIZE.unpack_from(kept)) if kept else None

    def pixels(self, picture: Picture, is_owners: bool = True) -> Pixels:
        given = _bytes_at(picture) if isinstance(picture, PurePath) else picture
        with self._core() as decoder:
            prepared = self._prepared(given, decoder, is_owners, _DETAIL if is_owners else _UPLOAD_DETAIL)
        return Pixels(prepared.preview, prepared.width, prepared.height)

    def cut(self, name: object, pixels: Callable[[], Pixels], box: Box) -> Cutting:
        """The latest are kept by the picture's name, since every page of a search asks again."""

        def make() -> Cutting:
            whole = pixels()
            with self._core() as decoder:
                crop = cut(whole, box)
                inside = self._hold(_digest(crop.inside), self._features(crop.inside, decoder, True))
            return Cutting(crop.shares, inside, crop.keypoints)

        return self._cuttings.get((name, box), make)

    def read_all(self, things: Iterable[Thing], seconds: float | None) -> list[str | PictureError | None]:
        """Each thing's id or error, or None if time ran out. Those go on being read, if there is room."""
        named = [(thing if isinstance(thing, PurePath | Url) else _digest(thing), thing) for thing in things]
        futures = [self._begin(*each) for each in named]
        if wait(futures, seconds).not_done:
            for errands in (self._downloads, self._readings):
                errands.leave(name for name, _ in named)
        return list(map(_outcome, futures))

    @contextmanager
    def _core(self) -> Iterator[Decoder]:
        decoder = self._idle.get()
        try:
            yield decoder
        finally:
            self._idle.put(decoder)

    def _begin(self, name: str | PurePath | Url, thing: Thing) -> Future[str | None]:
        id = self._url_id(name) if isinstance(name, Url) else name
        if isinstance(id, str) and self._is_known(id):
            known = Future[str | None]()
            known.set_result(id)
            return known
        errands = self._downloads if isinstance(thing, Url) else self._readings
        return errands.begin(name, partial(self.read, thing), len(thing) if isinstance(thing, bytes) else 0)

    def _url_id(self, url: Url) -> str | None:
        id = (self._store.memory.get(_digest(url)) or b"").decode()
        return id if id and self._is_known(id) else None

    def _download(self, url: Url) -> str:
        """One that failed is left alone for a while, so that it does not hold up every call."""
        from intently.sources.network.download import download_public

        with self._turn:
            if failure := self._failures.get(url):
                raise PictureError(failure)
        try:
            id = self.read(download_public(url.address, self._allowed_hosts))
        except PictureError as error:
            with self._turn:
                self._failures[url] = str(error)
            raise
        self._store.memory.put(_digest(url), id.encode(), _URL_SECONDS)
        return id

    def _is_known(self, id: str) -> bool:
        return bool(self._store.catalogue.picture_with(id) or self.recall(id))

    def _features(
        self, thing: bytes | Image.Image | Caption, decoder: Decoder, is_owners: bool
    ) -> dict[str, Floats]:
        if isinstance(thing, Caption):
            return {family: blank_features(family) for family in FAMILIES} | {
                VECTOR: self._imagined(thing.text)
            }
        prepared = self._prepared(thing, decoder, is_owners)
        return _every_family(prepared) | {VECTOR: self._model.encoder().encode_picture(prepared.square)}

    def _prepared(
        self, thing: bytes | Image.Image, decoder: Decoder, is_owners: bool, detail: int = 1
    ) -> Prepared:
        space = self._model.space()
        if isinstance(thing, bytes):
            return decoder.prepare(thing, space, MAX_PIXELS if is_owners else MAX_OUTSIDE_PIXELS, detail)
        from intently.imaging.decode import reduced

        return prepare(reduced(thing.copy(), detail), space.side, space.resample)

    def _imagined(self, text: str) -> Floats:
        """Texts and pictures lie apart. What sets a text off from others is added to the mean picture."""
        own = self._model.encoder().encode_text(text[:_TEXT_CHARS])
        mean_picture = calibration_of(self._model.space().id).mean_picture
        if mean_picture is None:
            return own
        return unit(mean_picture + _TEXT_SCALE * (own - self._model.vocabulary().mean))

    def _keep(self, id: str, features: dict[str, Floats]) -> None:
        rounded: dict[str, Floats] = {  # as the index has them
            family: values.astype(np.float16) for family, values in features.items()
        }
        np.savez(kept := io.BytesIO(), allow_pickle=False, **rounded)
        self._store.memory.put(self._name(id), kept.getvalue(), _FEATURES_SECONDS)
        self._hold(id, rounded)

    def _hold(self, id: str, rounded: dict[str, Floats]) -> Outsider:
        values = {family: each.astype(np.float32) for family, each in rounded.items()}
        with self._turn:
            self._at_hand[id] = outsider = Outsider(id, values | {VECTOR: unit(values[VECTOR])})
        return outsider

    def _name(self, id: str) -> str:
        return f"{self._model.space().id} {' '.join(FAMILIES)} {id}"


def _bytes_at(path: PurePath) -> bytes:
    return fetch(os.path.abspath(os.path.expanduser(path)))


def _host(given: str) -> str:
    """People write a host as they would its address."""
    return given.split("://")[-1].partition("/")[0]


def _digest(thing: bytes | Image.Image | Url | Caption) -> str:
    if isinstance(thing, bytes):
        return picture_id(thing)
    if isinstance(thing, Image.Image):
        how = (thing.mode, thing.size, thing.getpalette(), thing.info, dict(thing.getexif()))
        return hashlib.sha256(ascii(how).encode() + thing.tobytes()).hexdigest()
    return hashlib.sha256(ascii(thing).encode()).hexdigest()


def _outcome(future: Future[str | None]) -> str | PictureError | None:
    if not future.done():
        return None
    return error if isinstance(error := future.exception(), PictureError) else future.result()


def _every_family(prepared: Prepared) -> dict[str, Floats]:
    with Image.open(io.BytesIO(prepared.preview)) as preview:
        lacking = FAMILIES.keys() - prepared.features.keys()
        return prepared.features | {family: FAMILIES[family](preview) for family in lacking}
