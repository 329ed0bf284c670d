"""Decoding in a process of its own, so that a picture that crashes or hangs its decoder costs only itself."""

import math
import os
import pickle
import subprocess
import sys
import threading
import time
import warnings
from contextlib import suppress
from weakref import ref

from intently.core.errors import IntentlyError, PictureError
from intently.core.limits import DECODE_SECONDS, MAX_PIXELS
from intently.core.machine import usable_cores
from intently.core.processes import command_for, line_to_parent, start_child
from intently.encoding.encoder import Space
from intently.imaging.prepare import Prepared, prepare

_COMMAND = command_for("intently.ingest.decoder")


class FatalPictureError(PictureError):
    """A picture crashed or hung its decoder, so another try would cost as much."""


class _Child:
    """A process that is killed at its deadline, whether it is at work or has been left idle."""

    def __init__(self) -> None:
        self.process = start_child(_COMMAND, quiet=True)  # C libraries complain about damaged files
        self.deadline, self.parent, self._ended = math.inf, os.getpid(), threading.Event()
        threading.Thread(target=_watch, args=[ref(self), self.process, self._ended], daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self.parent == os.getpid() and self.process.poll() is None  # a fork must not share its pipes

    def end(self) -> None:
        self._ended.set()
        if self.parent == os.getpid():
            with suppress(OSError), self.process:  # closing a broken pipe fails
                self.process.kill()


_spares: list[_Child] = []  # starting them is most of a small add


def end_spare_decoders() -> None:
    while child := _spare():
        child.end()


class Decoder:
    """One child process, started when needed and replaced when it dies. Threads take turns."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._turn, self._was_killed = threading.Lock(), False

    def prepare(self, data: bytes, space: Space, most_pixels: int = MAX_PIXELS, detail: int = 1) -> Prepared:
        request = (data, most_pixels, detail, space.side, space.resample)
        with self._turn:
            reply = self._ask(request)
            if reply is None and not self._was_killed:  # its machine may have been short of memory
                reply = self._ask(request)
        if isinstance(reply, Prepared):
            return reply
        raise reply or FatalPictureError("the decoder crashed on it, or ran out of memory")

    def start(self) -> None:
        """Be ready for the first picture."""
        with self._turn:
            self._running()

    def kill(self) -> None:
        """End the work in hand. Any thread may call this."""
        self._was_killed = True
        if (child := self._child) and self._turn.locked():
            child.process.kill()
            child.process.wait()  # so that it is not taken for a spare

    def close(self) -> None:
        """An idle process is kept for a while, for the next decoder."""
        if not self._turn.acquire(blocking=False):
            self._end()
            return
        if self._child and len(_spares) <= usable_cores():
            self._child.deadline = time.monotonic() + DECODE_SECONDS
            _spares.append(self._child)
            self._child = None
        self._end()
        self._turn.release()

    def _end(self) -> None:
        child, self._child = self._child, None
        if child:
            child.end()

    def _ask(self, request: tuple[bytes, int, int, int, int]) -> Prepared | PictureError | None:
        """None if the process died."""
        process = (child := self._running()).process
        assert process.stdin and process.stdout
        child.deadline = time.monotonic() + DECODE_SECONDS
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            reply: Prepared | PictureError = pickle.load(process.stdout)
            return reply
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end()
            is_late = time.monotonic() >= child.deadline
            return FatalPictureError(f"decoding took over {DECODE_SECONDS:g} seconds") if is_late else None
        except BaseException:  # an unread reply would be taken for that of the next request
            self._end()
            raise
        finally:
            child.deadline = math.inf

    def _running(self) -> _Child:
        while child := self._child or _spare():
            self._child, child.deadline = child, math.inf
            if child.is_alive:
                return child
            self._end()
        child = self._child = _Child()
        self._was_killed = False
        assert child.process.stdout
        try:
            if not child.process.stdout.read(1):  # or every picture would be blamed for it
                raise IntentlyError(
                    f"the decoder process does not start; to see why, run: {' '.join(_COMMAND)}"
                )
        except BaseException:
            self._end()
            raise
        return child


def _spare() -> _Child | None:
    with suppress(IndexError):
        return _spares.pop()
    return None


def _watch(child: "ref[_Child]", process: "subprocess.Popen[bytes]", ended: threading.Event) -> None:
    """It wakes only at deadlines, and keeps no forgotten process alive."""
    while (left := getattr(child(), "deadline", 0) - time.monotonic()) > 0:
        if ended.wait(min(left, DECODE_SECONDS)):
            return
    process.kill()
    process.wait()


def serve() -> None:
    from intently.imaging.decode import decode  # only the child needs the readers

    warnings.simplefilter("ignore")
    replies = line_to_parent()
    replies.write(b"\n")
    with suppress(EOFError):
        while True:
            replies.flush()
            data, most_pixels, detail, side, resample = pickle.load(sys.stdin.buffer)
            try:
                pickle.dump(prepare(decode(data, most_pixels, detail), side, resample), replies)
            except PictureError as error:
                pickle.dump(error, replies)


if __name__ == "__main__":
    serve()
