"""Reading, decoding and embedding pictures on every core, of this machine or of a cluster's worker."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, LifoQueue, SimpleQueue
from typing import NamedTuple, Protocol
from weakref import WeakValueDictionary

import numpy as np
from cachetools import FIFOCache

from intently.core.errors import ModelError, PictureError
from intently.core.locations import is_url
from intently.core.query import VECTOR
from intently.core.reports import Skipped
from intently.encoding.encoder import Encoder
from intently.imaging.prepare import Prepared, picture_id
from intently.ingest.decoder import Decoder, FatalPictureError
from intently.sources.fetch import fetch, is_far
from intently.store.catalogue.records import NewPicture, description_json, feature_bytes

_SPARE_LANES = 1  # keeps the cores busy while a lane waits for a disk
_SPARE_LANES_A_CORE = 2  # and these, while lanes wait for servers
_MOST_REMEMBERED = 100_000
_OF_BYTES = "; its SHA-256 is "


class Known(Protocol):
    """What an index has already."""

    def has_read_metadata(self, id: str) -> object: ...

    def picture_with(self, id: str) -> object: ...

    def picture_looking_like(self, look: str) -> object: ...


class Reading(NamedTuple):
    """What a location holds: a picture, by its id, or else an error."""

    location: str
    outcome: str | PictureError
    picture: NewPicture | None = None  # unless it is known
    metadata: str | None = None  # of a picture that an earlier release indexed without reading that


class Lanes:
    """Threads that each take one location at a time through to its vector. Whoever has a decoder has a core.

    A picture is made once however many copies it has, and comes out with the first reading that names it.
    """

    def __init__(
        self,
        known: Known,
        encoder: Encoder,
        cores: int,
        keep: Callable[[Mapping[str, bytes]], None],
        fatal: Mapping[str, str] | None = None,
    ) -> None:
        self._fatal = dict(fatal or {})  # by id, what a picture did to its decoder
        self._known, self._encoder, self._keep_previews = known, encoder, keep
        self._in_flight = encoder.pictures_in_flight
        self._waiting, self._threads = deque[str](), list[threading.Thread]()
        self._results: SimpleQueue[Reading | BaseException] = SimpleQueue()
        self._claims: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._claiming = threading.Lock()
        self._made: FIFOCache[str, bool] = FIFOCache(_MOST_REMEMBERED)  # the index may not have these yet
        self._is_stopped = False
        self._decoders, self._idle = [Decoder() for _ in range(cores)], LifoQueue[Decoder]()
        for decoder in self._decoders:
            self._idle.put(decoder)
        self._warming = ThreadPoolExecutor(cores + 1)

    def warm_up(self) -> None:
        """Start the decoders and load the model, side by side. What fails here fails again in its lane."""
        for decoder in self._decoders:
            self._warming.submit(decoder.start)
        self._threads.append(threading.Thread(target=self._load, daemon=True))
        self._threads[-1].start()

    def readings(self, locations: Sequence[str], seconds: float | None = None) -> Iterator[list[Reading]]:
        """One for each location, as they come. Whenever none comes for `seconds`, the list is empty."""
        cores = len(self._decoders)
        spare = _SPARE_LANES + _SPARE_LANES_A_CORE * cores * any(map(is_far, locations[:1]))
        holding = threading.Semaphore(cores + spare)  # a file's bytes, which may be many
        count = min(cores + spare + self._in_flight, len(locations))
        self._waiting.extend(locations)
        lanes = [threading.Thread(target=self._run, args=[holding], daemon=True) for _ in range(count)]
        self._threads = [*filter(threading.Thread.is_alive, self._threads), *lanes]
        for lane in lanes:
            lane.start()
        left = len(locations)
        while left:
            try:
                result = self._results.get(timeout=seconds)
            except Empty:
                yield []
                continue
            if isinstance(result, BaseException):
                raise result
            left -= 1
            yield [result]

    def close(self) -> None:
        self._is_stopped = True
        for decoder in self._decoders:
            decoder.kill()
        self._warming.shutdown()
        for thread in filter(threading.Thread.is_alive, self._threads):  # Ctrl-C may come before one starts
            thread.join(2)  # one may be stuck on a disk that does not answer
        for decoder in self._decoders:
            decoder.close()

    def _load(self) -> None:
        with suppress(Exception):
            self._encoder.load_picture_tower()

    def _run(self, holding: threading.Semaphore) -> None:
        try:
            while location := self._next():
                try:
                    self._read(location, holding)
                except PictureError as error:
                    self._results.put(Reading(location, type(error)(str(error))))  # without its frames' bytes
        except BaseException as error:
            self._results.put(error)

    def _next(self) -> str | None:
        with self._claiming:
            return self._waiting.popleft() if self._waiting and not self._is_stopped else None

    def _read(self, location: str, holding: threading.Semaphore) -> None:
        with ExitStack() as claim, ExitStack() as held:
            held.enter_context(holding)
            data = fetch(location)
            id, size = picture_id(data), len(data)
            with self._claiming:
                lock = self._claims.setdefault(id, threading.Lock())
            claim.enter_context(lock)
            reading = Reading(location, id)
            if id in self._made or self._known.has_read_metadata(id):
                pass
            elif self._known.picture_with(id):
                reading = reading._replace(metadata=self._metadata(data))
            else:
                prepared = self._prepared(held.enter_context(self._core()), location, id, data)
                del data
                if self._in_flight:  # it waits for a device
                    held.close()
                reading = reading._replace(picture=self._picture(prepared, size))
                held.close()
                self._keep_previews({id: prepared.preview})
            with self._claiming:
                self._made[id] = True
            self._results.put(reading)

    @contextmanager
    def _core(self) -> Iterator[Decoder]:
        decoder = self._idle.get()
        try:
            if self._is_stopped:
                raise PictureError("stopped")  # no one reads it
            yield decoder
        finally:
            self._idle.put(decoder)

    def _prepared(self, decoder: Decoder, location: str, id: str, data: bytes) -> Prepared:
        try:
            if id not in self._fatal:
                return decoder.prepare(data, self._encoder.space)
        except FatalPictureError as error:
            self._fatal[id] = str(error)
        # A URL is fetched again at each add, so its problem must say which bytes are not worth decoding.
        raise PictureError(self._fatal[id] + f"{_OF_BYTES}{id}" * is_url(location))

    def _metadata(self, data: bytes) -> str:
        try:
            with self._core() as decoder:
                return description_json(decoder.prepare(data, self._encoder.space).embedded)
        except PictureError:
            return "{}"  # the picture stays as it was indexed

    def _picture(self, prepared: Prepared, size: int) -> NewPicture:
        features, look = prepared.features, prepared.look
        if not self._known.picture_looking_like(look):
            features = features | {VECTOR: self._encoder.encode_picture(prepared.square)}
            if not np.isfinite(features[VECTOR]).all():
                raise ModelError(f"{self._encoder.space.model} gave a vector that is not finite")
        stored = {family: feature_bytes(values) for family, values in features.items()}
        embedded = description_json(prepared.embedded)
        return NewPicture(look, prepared.width, prepared.height, size, prepared.taken, embedded, stored)


def fatal_among(problems: Iterable[Skipped]) -> dict[str, tuple[str, str]]:
    """By location, the id of the bytes that crashed or hung a decoder, and what they did."""
    parts = {each.location: each.reason.rpartition(_OF_BYTES) for each in problems}
    return {location: (id, reason) for location, (reason, mark, id) in parts.items() if mark}
