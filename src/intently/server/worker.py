"""A child process that indexes or prepares the model, at a low priority, so that searches stay fast."""

import _thread
import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from intently.core.columns import Columns
from intently.core.errors import BusyError, IntentlyError
from intently.core.processes import line_to_parent
from intently.core.reports import AddReport, OnProgress, Progress
from intently.encoding.encoder import Encoder
from intently.index import Index

GRACE_SECONDS = 3
_NICENESS = 10


@dataclass(frozen=True, slots=True)
class Job:
    """Add these sources together or, if there are none, make the model ready."""

    sources: tuple[str, ...] = ()
    columns: Columns | None = field(default=None, hash=False)


@dataclass(frozen=True, slots=True)
class Workplace:
    """How to open the index."""

    path: Path
    model: str | Path | Encoder | None = None
    recipe: str | None = None


def main() -> None:
    replies, sending = line_to_parent(), threading.Lock()

    def send(message: Progress | AddReport | IntentlyError) -> None:
        with sending, suppress(BrokenPipeError):
            pickle.dump(message, replies)
            replies.flush()

    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    with suppress(KeyboardInterrupt, EOFError):
        workplace, job = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        try:
            send(_do(workplace, job, send))
        except IntentlyError as error:
            send(error)
    os._exit(0)  # a download's threads would keep it alive


def _do(workplace: Workplace, job: Job, progress: OnProgress) -> AddReport:
    with Index(workplace.path, model=workplace.model, recipe=workplace.recipe, progress=progress) as index:
        while job.sources:
            try:
                return index.add(*job.sources, columns=job.columns)
            except BusyError:
                progress(Progress("Waiting for another process to finish writing the index"))
        index.warm_up()
        return AddReport()


def _end_with_parent() -> None:
    os.read(0, 1)
    _thread.interrupt_main()  # so that the last second's work is saved
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
