"""Messages and progress, on stderr."""

import sys
import threading
import time
from typing import TYPE_CHECKING

from intently.core.display.text import harmless
from intently.core.reports import Progress

if TYPE_CHECKING:
    import rich.progress

_LOG_SECONDS = 10


def say(message: str) -> None:
    progress_line.clear()
    print(harmless(message), file=sys.stderr)


class ProgressLine:
    """On a terminal, one line that gives way to the next message. In a log, a line now and then."""

    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._task, self._note = "", ""
        self._logged_at = time.monotonic()
        self._drawing = threading.RLock()

    def show(self, progress: Progress) -> None:
        with self._drawing:
            if progress.task != self._task:
                self.clear()
                self._task, self._logged_at = progress.task, time.monotonic()
            if sys.stderr.isatty():
                self._draw(progress)
            elif progress.total and time.monotonic() - self._logged_at > _LOG_SECONDS:
                self._logged_at = time.monotonic()
                say(f"{progress.task}: {progress.done:,} of {progress.total:,}")

    def clear(self) -> None:
        with self._drawing:
            if self._note:
                self._write_note("")
            if self._bar:
                self._bar.stop()
                self._bar = None

    def _draw(self, progress: Progress) -> None:
        if progress.total is None:
            self._write_note(f"{progress.task} ... {progress.done or ''}")
            return
        self._bar = self._bar or _started_bar(progress)
        self._bar.update(self._bar.task_ids[0], completed=progress.done, total=progress.total)

    def _write_note(self, note: str) -> None:
        print(note.ljust(len(self._note)), end="\r", file=sys.stderr, flush=True)
        self._note = note


def _started_bar(progress: Progress) -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (progress.task, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    bar.add_task("", total=progress.total)
    bar.start()
    return bar


progress_line = ProgressLine()  # one, as there is one terminal
