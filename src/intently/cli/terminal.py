"""Messages and progress, on stderr."""

import re
import sys
import time
from typing import TYPE_CHECKING, Self

from intently.core.reports import Progress

if TYPE_CHECKING:
    import rich.progress

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_SECONDS = 10


def harmless(text: str) -> str:
    """Keep a file name or caption from moving the cursor or starting a line."""
    return _CONTROLS.sub(lambda control: " " if control[0].isspace() else "\ufffd", text)


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr)


class ProgressBar:
    """A bar on a terminal, which vanishes when the work ends. In a log, a line now and then."""

    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._task = ""
        self._logged_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        self.clear()
        if kind is KeyboardInterrupt and self._task == "Indexing":
            say("Stopped. What was indexed is kept, and the same command goes on from there.")

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def show(self, progress: Progress) -> None:
        is_new, self._task = progress.task != self._task, progress.task
        if sys.stderr.isatty():
            self._draw(progress, is_new)
        elif progress.total and time.monotonic() - self._logged_at > _LOG_SECONDS:
            self._logged_at = time.monotonic()
            say(f"{progress.task}: {progress.done:,} of {progress.total:,}")

    def _draw(self, progress: Progress, is_new: bool) -> None:
        from rich import progress as bars
        from rich.console import Console

        if is_new or self._bar is None:
            self.clear()
            counts = [bars.MofNCompleteColumn(), bars.TimeRemainingColumn()] if progress.total else []
            columns = [bars.TextColumn(progress.task), bars.BarColumn(), *counts]
            self._bar = bars.Progress(
                *columns,
                console=Console(stderr=True),
                transient=True,
                refresh_per_second=4,
                redirect_stdout=False,
            )
            self._bar.add_task("", total=progress.total)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=progress.done)
