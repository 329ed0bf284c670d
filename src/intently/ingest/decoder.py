"""Decoding in a process of its own, so that a picture that crashes or hangs its decoder costs only itself."""

import math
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
from intently.core.processes import command_for, line_to_parent, start_child
from intently.encoding.encoder import Space
from intently.imaging.prepare import Prepared, prepare

_COMMAND = command_for("intently.ingest.decoder")


class Decoder:
    """One child process, started when needed and replaced when it dies. Threads take turns."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()
        self._deadline, self._ended, self._was_killed = math.inf, threading.Event(), False

    def prepare(self, data: bytes, space: Space, most_pixels: int = MAX_PIXELS, detail: int = 1) -> Prepared:
        request = (data, most_pixels, detail, space.side, space.resample)
        with self._turn:
            reply = self._ask(request)
            if (
                reply is None and not self._was_killed
            ):  # its machine may have been stopping, or short of memory
                reply = self._ask(request)
        if isinstance(reply, Prepared):
            return reply
        raise reply or PictureError("the decoder crashed on it, or ran out of memory")

    def start(self) -> None:
        """Be ready for the first picture."""
        with self._turn:
            self._running()

    def kill(self) -> None:
        """End the work in hand. Any thread may call this."""
        self._was_killed = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process = self._process, None
        self._ended.set()
        if process:
            with suppress(OSError), process:  # closing a broken pipe fails
                process.kill()

    def _ask(self, request: tuple[bytes, int, int, int, int]) -> Prepared | PictureError | None:
        """None if the process died."""
        process = self._running()
        assert process.stdin and process.stdout
        self._deadline = time.monotonic() + DECODE_SECONDS
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            reply: Prepared | PictureError = pickle.load(process.stdout)
            return reply
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            is_late = time.monotonic() >= self._deadline
            return PictureError(f"decoding took over {DECODE_SECONDS:g} seconds") if is_late else None
        except BaseException:  # an unread reply would be taken for that of the next request
            self.close()
            raise
        finally:
            self._deadline = math.inf

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process and self._process.poll() is None:
            return self._process
        self.close()
        self._ended, self._was_killed = threading.Event(), False
        process = self._process = start_child(
            _COMMAND, quiet=True
        )  # C libraries complain about damaged files
        assert process.stdout
        if not process.stdout.read(1):  # or every picture would be blamed for it
            self.close()
            raise IntentlyError(f"the decoder process does not start; to see why, run: {' '.join(_COMMAND)}")
        threading.Thread(target=_watch, args=[ref(self), process, self._ended], daemon=True).start()
        return process


def _watch(decoder: "ref[Decoder]", process: "subprocess.Popen[bytes]", ended: threading.Event) -> None:
    """Kill a process that is late. It wakes only at deadlines, and keeps no forgotten decoder alive."""
    while (left := getattr(decoder(), "_deadline", 0) - time.monotonic()) > 0:
        if ended.wait(min(left, DECODE_SECONDS)):
            return
    process.kill()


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
