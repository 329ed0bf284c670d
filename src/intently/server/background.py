"""Running jobs behind the server, one after another, and keeping track of them."""

import pickle
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from intently.core.errors import IntentlyError
from intently.core.processes import command_for, start_child
from intently.core.reports import AddReport, OnProgress, Progress
from intently.server.worker import GRACE_SECONDS, Job, Workplace

Outcome = AddReport | IntentlyError

_PACE_SECONDS = 60  # the time left follows from the pace over this long
_LEAST_PACE_SECONDS = 2


class Background:
    """Each job gets a process of its own, which gives all its memory back."""

    def __init__(
        self, workplace: Workplace, on_progress: OnProgress, on_outcome: Callable[[Job, Outcome], None]
    ) -> None:
        self._workplace, self._on_progress, self._on_outcome = workplace, on_progress, on_outcome
        self._turn = threading.Lock()
        self._waiting: deque[Job] = deque()
        self._thread: threading.Thread | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._steps: deque[tuple[float, int]] = deque()
        self.progress: Progress | None = None
        self.outcomes: dict[Job, Outcome] = {}  # the latest of each job, since work last began

    @property
    def is_working(self) -> bool:
        return self._thread is not None

    @property
    def seconds_left(self) -> int | None:
        with self._turn:
            if not (self.progress and self.progress.total and self._steps):
                return None
            (then, before), done = self._steps[0], self.progress.done
            if (seconds := time.monotonic() - then) < _LEAST_PACE_SECONDS or done <= before:
                return None
            return round((self.progress.total - done) * seconds / (done - before))

    def submit(self, *jobs: Job, keeps_outcomes: bool = False) -> None:
        with self._turn:
            self._waiting += [job for job in dict.fromkeys(jobs) if job not in self._waiting]
            if self._waiting and not self._thread:
                self.outcomes = self.outcomes if keeps_outcomes else {}
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()

    def close(self) -> None:
        with self._turn:
            self._is_closed, process, thread = True, self._process, self._thread
        if process and process.stdin:
            with suppress(OSError):
                process.stdin.close()
        if thread:
            thread.join(GRACE_SECONDS + 1)
        if process:
            process.kill()

    def _work(self) -> None:
        while job := self._next():
            try:
                outcome = self._follow(job)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                outcome = IntentlyError("the indexing process ended unexpectedly, perhaps for lack of memory")
            self.progress, self.outcomes = None, self.outcomes | {job: outcome}
            if not self._is_closed:
                self._on_outcome(job, outcome)

    def _next(self) -> Job | None:
        with self._turn:
            if self._waiting and not self._is_closed:
                return self._waiting.popleft()
            self._thread = self._process = None
            return None

    def _follow(self, job: Job) -> Outcome:
        with start_child(command_for("intently.server.worker")) as process:
            assert process.stdin and process.stdout
            with self._turn:
                self._process = process
                if self._is_closed:
                    raise EOFError
                pickle.dump((self._workplace, job), process.stdin)
                process.stdin.flush()
            while isinstance(message := pickle.load(process.stdout), Progress):
                self._note(message)
            outcome: Outcome = message
            return outcome

    def _note(self, progress: Progress) -> None:
        now = time.monotonic()
        with self._turn:
            if not (self.progress and self.progress.task == progress.task and self.progress.done):
                self._steps.clear()  # the first step may have waited for the model
            self._steps.append((now, progress.done))
            while len(self._steps) > 2 and self._steps[0][0] < now - _PACE_SECONDS:
                self._steps.popleft()
            self.progress = progress
        self._on_progress(progress)
