"""Decoding in a process of its own, so that a picture that crashes or hangs its decoder costs only itself."""

import pickle
import subprocess
import sys
import threading
import time
import warnings
from contextlib import suppress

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

    def prepare(self, data: bytes, space: Space, most_pixels: int = MAX_PIXELS, detail: int = 1) -> Prepared:
        with self._turn:
            reply = self._ask((data, most_pixels, detail, space.side, space.resample))
        if isinstance(reply, PictureError):
            raise reply
        return reply

    def kill(self) -> None:
        """End the work in hand. Any thread may call this."""
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # closing a broken pipe fails
                process.kill()

    def _ask(self, request: tuple[bytes, int, int, int, int]) -> Prepared | PictureError:
        process = self._process if self._process and self._process.poll() is None else self._start()
        assert process.stdin and process.stdout
        deadline, watchdog = time.monotonic() + DECODE_SECONDS, threading.Timer(DECODE_SECONDS, process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            reply: Prepared | PictureError = pickle.load(process.stdout)
            return reply
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            if time.monotonic() >= deadline:
                return PictureError(f"decoding took over {DECODE_SECONDS:g} seconds")
            return PictureError("the decoder crashed on it, or ran out of memory")
        except BaseException:  # an unread reply would be taken for that of the next request
            self.close()
            raise
        finally:
            watchdog.cancel()

    def _start(self) -> "subprocess.Popen[bytes]":
        self.close()
        self._process = start_child(_COMMAND, quiet=True)  # C libraries complain about damaged files
        assert self._process.stdout
        if not self._process.stdout.read(1):  # or every picture would be blamed for it
            raise IntentlyError(f"the decoder process does not start; to see why, run: {' '.join(_COMMAND)}")
        return self._process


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
