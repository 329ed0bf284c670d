"""Threads for the work of requests. Each kind has its own, so that slow work holds no search up."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import ParamSpec, TypeVar

from fastapi import HTTPException

from intently.core.machine import usable_cores

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_DRAIN_SECONDS = 2


def too_busy(what: str) -> HTTPException:
    return HTTPException(429, f"too many {what} at once; try again shortly", {"Retry-After": "1"})


class Lane:
    """Takes up to `most` pieces of work, and refuses more at once. Only the event loop may use it."""

    def __init__(self, what: str, threads: int, most: int) -> None:
        self._what, self._threads, self._most, self._taken = what, ThreadPoolExecutor(threads), most, 0

    async def run(
        self, work: Callable[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        if self._taken >= self._most:
            raise too_busy(self._what)
        return await self._run(partial(work, *args, **kwargs))

    async def stream(self, chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
        """An answer that has begun is not refused."""
        while (chunk := await self._run(lambda: next(chunks, None))) is not None:
            yield chunk

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _run(self, work: Callable[[], Outcome]) -> Outcome:
        self._taken += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._taken -= 1


class LogLane(Lane):
    """One thread, so that a click is written after its search, which does not wait to be written."""

    _trouble = ""

    def leave(self, work: Callable[[], object]) -> None:
        """It is dropped if much is waiting, so that there is still room for clicks."""
        if self._taken >= self._most // 2:
            return self._tell("too many are waiting")
        self._taken += 1
        return asyncio.get_running_loop().run_in_executor(self._threads, work).add_done_callback(self._done)

    async def drain(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._run(lambda: None), _DRAIN_SECONDS)

    def _done(self, outcome: asyncio.Future[object]) -> None:
        self._taken -= 1
        if not outcome.cancelled():
            self._tell(str(outcome.exception() or ""))

    def _tell(self, trouble: str) -> None:
        """Once, and not for every search."""
        if trouble and not self._trouble:
            logging.getLogger("intently").warning("warning: searches are not being logged: %s", trouble)
        self._trouble = trouble


class Lanes:
    def __init__(self) -> None:
        self.searches = Lane("searches", max(usable_cores(), 3), 128)
        self.refined = Lane("searches with a box, attributes, a concept or questions", 2, 32)
        self.pictures = Lane("requests for pictures", usable_cores(), 1024)
        self.outside = Lane("uploads and re-rankings", 32, 32)  # these mostly wait
        self.upstream = Lane("searches of the upstream engine", 16, 16)
        self.slow = Lane("long tasks", 2, 16)
        self.log = LogLane("writes to the click log", 1, 512)
        self.forgetting = Lane("requests to be forgotten", 1, 8)  # each fits the position bias again

    def for_search(self, method: str, is_heavy: bool) -> Lane:
        """Another method may have to learn for seconds first."""
        return self.slow if method != "auto" else self.refined if is_heavy else self.searches

    async def after_log(self, work: Callable[[], Outcome], lane: Lane | None = None) -> Outcome:
        """Long work that sees all earlier visits, and holds no click up."""
        await self.log.run(lambda: None)
        return await (lane or self.slow).run(work)

    def close(self) -> None:
        for lane in (
            self.searches,
            self.refined,
            self.pictures,
            self.outside,
            self.upstream,
            self.slow,
            self.log,
            self.forgetting,
        ):
            lane.close()
