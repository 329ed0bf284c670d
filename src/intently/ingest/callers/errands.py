"""Work that a caller may stop waiting for."""

import threading
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from intently.core.errors import IntentlyError

_MOST_LEFT, _MOST_LEFT_BYTES = 5000, 256 << 20


@dataclass(frozen=True, slots=True)
class _Errand:
    work: Callable[[], str]
    size: int  # the bytes that it holds
    outcome: Future[str | None] = field(default_factory=Future)  # None if it was dropped


class Errands:
    """What someone waits for goes before what was left behind. The same errand is not run twice at once."""

    def __init__(self, threads: int) -> None:
        self._threads, self._turn, self._is_closed = ThreadPoolExecutor(threads), threading.Lock(), False
        self._awaited, self._left, self._running = (dict[Hashable, _Errand]() for _ in range(3))

    def begin(self, name: Hashable, work: Callable[[], str], size: int) -> Future[str | None]:
        with self._turn:
            if self._is_closed:
                raise IntentlyError("the index is closed")
            if name in self._left:
                self._awaited[name] = self._left.pop(name)
            if not (errand := self._awaited.get(name) or self._running.get(name)):
                errand = self._awaited[name] = _Errand(work, size)
                self._threads.submit(self._run_next)
            return errand.outcome

    def leave(self, names: Iterable[Hashable]) -> None:
        """These are still run, in their turn, as far as there is room for them."""
        with self._turn:
            held = sum(errand.size for errand in self._left.values())
            for name in filter(self._awaited.__contains__, names):
                errand = self._awaited.pop(name)
                if len(self._left) < _MOST_LEFT and held + errand.size <= _MOST_LEFT_BYTES:
                    self._left[name], held = errand, held + errand.size
                else:
                    errand.outcome.set_result(None)

    def close(self) -> None:
        with self._turn:
            self._is_closed = True
            for errands in (self._awaited, self._left, self._running):
                while errands:
                    errands.popitem()[1].outcome.set_result(None)
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _run_next(self) -> None:
        with self._turn:
            if not (errands := self._awaited or self._left):
                return
            name = next(iter(errands))
            errand = self._running[name] = errands.pop(name)
        outcome: str | Exception
        try:
            outcome = errand.work()
        except Exception as error:
            outcome = error
        with self._turn:
            if not self._running.pop(name, None):
                return
            if isinstance(outcome, str):
                errand.outcome.set_result(outcome)
            else:
                errand.outcome.set_exception(outcome)
