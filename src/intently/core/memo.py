"""Remembering values that are costly to compute."""

import threading
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from cachetools import LRUCache

from intently.core.batches import batches

Key = TypeVar("Key")
Value = TypeVar("Value")


class Memo(Generic[Key, Value]):
    """Computes what it lacks a batch at a time, and starts afresh when it is full."""

    def __init__(self, most: int, batch_size: int = 2000) -> None:
        self._most, self._batch_size, self._known = most, batch_size, dict[Key, Value]()

    def get(self, keys: list[Key], compute: Callable[[list[Key]], Iterable[Value]]) -> list[Value]:
        if len(self._known) > self._most:
            self._known = {}  # not cleared, since another thread may be reading it
        known = self._known
        for batch in batches(dict.fromkeys(key for key in keys if key not in known), self._batch_size):
            known.update(zip(batch, compute(batch), strict=True))
        return [known[key] for key in keys]


class Recent(Generic[Key, Value]):
    """Keeps the values that were last used. Threads that want the same one wait for the first to make it."""

    def __init__(self, most: int) -> None:
        self._slots: LRUCache[Key, tuple[threading.Lock, list[Value]]] = LRUCache(most)
        self._turn = threading.Lock()

    def get(self, key: Key, make: Callable[[], Value]) -> Value:
        with self._turn:
            making, made = self._slots.setdefault(key, (threading.Lock(), []))
        with making:
            if not made:
                made.append(make())
        return made[0]

    def forget(self, key: Key) -> None:
        with self._turn:
            self._slots.pop(key, None)

    def clear(self) -> None:
        with self._turn:
            self._slots.clear()
