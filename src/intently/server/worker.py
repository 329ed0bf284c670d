"""A child process that indexes or prepares the model, at a low priority, so that searches stay fast."""

import _thread
import os
import pickle
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from intently.core.errors import BusyError, IntentlyError
from intently.core.processes import line_to_parent
from intently.core.reports import AddReport, OnProgress, Progress, silently
from intently.encoding.encoder import Encoder
from intently.index import Index

GRACE_SECONDS = 3
_NICENESS = 10


@dataclass(frozen=True, slots=True)
class Job:
    """Add these sources together or, with none, refresh those that the index has."""

    sources: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)  # for `Index.add`
    only_prepares: bool = False  # the model
    only_regions: bool = False


PREPARING, TIMED_REFRESH = Job(only_prepares=True), Job(options={"crawls": False})
REGIONS = Job(only_regions=True)


@dataclass(frozen=True, slots=True)
class Workplace:
    """How to open the index."""

    path: Path
    model: str | Path | Encoder | None = None
    recipe: str | None = None
    allowed_hosts: Sequence[str] = ()
    visits: str | Path | None = None

    def open(self, progress: OnProgress = silently, first_query: str = "") -> Index:
        return Index(
            self.path,
            model=self.model,
            recipe=self.recipe,
            progress=progress,
            allowed_hosts=self.allowed_hosts,
            visits=self.visits,
            first_query=first_query,
        )

    def open_to_serve(self) -> Index:
        """The model begins to load at once."""
        return self.open(first_query="picture")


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
    # Sources remember the hosts that they were allowed, so only the job that names them may bring any.
    with replace(workplace, allowed_hosts=()).open(progress) as index:
        if job.only_regions:
            index.prepare_regions()
            return AddReport()
        while not job.only_prepares:
            try:
                return index.add(*job.sources, **job.options)
            except BusyError:
                progress(Progress("Waiting for another process to finish writing the index"))
        index.prepare_model()
        return AddReport()


def _end_with_parent() -> None:
    os.read(0, 1)
    _thread.interrupt_main()  # so that the last second's work is saved
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
