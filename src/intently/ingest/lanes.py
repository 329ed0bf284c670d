"""Reading, decoding and embedding pictures on every core."""

import threading
from collections import deque
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from weakref import WeakValueDictionary

import numpy as np

from intently.core.arrays import Floats
from intently.core.errors import ModelError, PictureError
from intently.core.items import Description
from intently.core.machine import usable_cores
from intently.core.query import VECTOR
from intently.encoding.encoder import Encoder
from intently.imaging.prepare import picture_id
from intently.ingest.decoder import Decoder
from intently.sources.fetch import fetch
from intently.store.records import Picture
from intently.store.store import Store

_SPARE_LANES = 1  # keeps the cores busy while a lane waits for a disk or a server


@dataclass(frozen=True, slots=True)
class NewPicture:
    picture: Picture
    features: dict[str, Floats]
    was_embedded: bool
    embedded: Description


@dataclass(frozen=True, slots=True)
class Metadata:
    """Of a picture that an earlier release indexed without reading it."""

    id: str
    embedded: Description


@dataclass(frozen=True, slots=True)
class Reading:
    """What a location holds: a picture, by its id, or else an error."""

    location: str
    outcome: str | PictureError


Result = NewPicture | Metadata | Reading


class Lanes:
    """Threads that each take one location at a time through to its vector, with a decoder process apiece.

    A new picture comes out before any reading that names it, and is made once however many copies it has.
    """

    def __init__(self, store: Store, encoder: Encoder, locations: list[str]) -> None:
        self._store, self._encoder, self._waiting = store, encoder, deque(locations)
        self._results: SimpleQueue[Result | BaseException] = SimpleQueue()
        self._cores = threading.Semaphore(usable_cores())
        self._claims: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._claiming = threading.Lock()
        self.unsaved: set[str] = set()  # ids that are made, and that the writer has yet to commit
        self._is_stopped = False
        self._decoders = [Decoder() for _ in range(min(usable_cores() + _SPARE_LANES, len(locations)))]
        self._threads = [
            threading.Thread(target=self._run, args=[each], daemon=True) for each in self._decoders
        ]
        for thread in self._threads:
            thread.start()

    def result(self, timeout: float) -> Result | None:
        try:
            result = self._results.get(timeout=timeout)
        except Empty:
            return None
        if isinstance(result, BaseException):
            raise result
        return result

    def stop(self) -> None:
        self._is_stopped = True
        for decoder in self._decoders:
            decoder.kill()
        for thread in self._threads:
            thread.join(2)  # one may be stuck on a disk that does not answer

    def _run(self, decoder: Decoder) -> None:
        try:
            while location := self._next():
                try:
                    self._results.put(Reading(location, self._read(location, decoder)))
                except PictureError as error:
                    self._results.put(Reading(location, type(error)(str(error))))  # without its frames' bytes
        except BaseException as error:
            self._results.put(error)
        finally:
            decoder.close()

    def _next(self) -> str | None:
        with self._claiming:
            return self._waiting.popleft() if self._waiting and not self._is_stopped else None

    def _read(self, location: str, decoder: Decoder) -> str:
        data = fetch(location)
        id = picture_id(data)
        with self._claiming:
            claim = self._claims.setdefault(id, threading.Lock())
        with claim:
            catalogue = self._store.catalogue
            if id not in self.unsaved and not catalogue.has_read_metadata(id):
                new = (self._read_metadata if catalogue.picture_with(id) else self._make)(id, data, decoder)
                self.unsaved.add(id)
                self._results.put(new)
        return id

    def _read_metadata(self, id: str, data: bytes, decoder: Decoder) -> Metadata:
        try:
            with self._cores:
                return Metadata(id, decoder.prepare(data, self._encoder.space).embedded)
        except PictureError:
            if self._is_stopped:  # its decoder was killed
                raise
            return Metadata(id, Description())  # the picture stays as it was indexed

    def _make(self, id: str, data: bytes, decoder: Decoder) -> NewPicture:
        catalogue = self._store.catalogue
        with self._cores:
            prepared = decoder.prepare(data, self._encoder.space)
            twin = catalogue.picture_looking_like(prepared.look)
            vector = (
                catalogue.features(VECTOR, [twin])[1][0]
                if twin
                else self._encoder.encode_picture(prepared.square)
            )
        if not np.isfinite(vector).all():
            raise ModelError(f"{self._encoder.space.model} gave a vector that is not finite")
        self._store.previews.put(id, prepared.preview)
        picture = Picture(id, prepared.look, prepared.width, prepared.height, len(data), prepared.taken)
        return NewPicture(picture, prepared.features | {VECTOR: vector}, not twin, prepared.embedded)
