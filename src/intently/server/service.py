"""All that a running server holds."""

import gc
import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastapi import HTTPException
from threadpoolctl import threadpool_limits

from intently.core.errors import IntentlyError, QueryError, ReadOnlyError
from intently.core.reports import AddReport, OnProgress, silently
from intently.index import Index
from intently.retrieval.facets import FACETS
from intently.server.access import Access, Role
from intently.server.actions import Actions
from intently.server.background import Background, Outcome
from intently.server.lanes import Lanes
from intently.server.metrics import Metrics
from intently.server.thumbnails import Thumbnails
from intently.server.worker import GRACE_SECONDS, PREPARING, REGIONS, TIMED_REFRESH, Job, Workplace
from intently.sources.tables.table import plain_name

if TYPE_CHECKING:
    from intently.server.upstream import Upstream
    from intently.sources.network.engine import Engine

TIDY_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Settings:
    workplace: Workplace
    access: Access
    first_job: Job | None = None
    refresh_seconds: float = 0  # between one look for changes and the next, or 0 for none
    engine: "Engine | None" = None
    facets: Sequence[str] = ()  # the columns by which the page counts, until the searcher chooses others
    on_progress: OnProgress = silently
    on_outcome: Callable[[Outcome], None] = lambda outcome: None
    logs: bool = True
    regions: bool = False  # whether the pass for boxes follows all indexing


class Service:
    """`index` is the workplace's, if that has been opened already."""

    def __init__(self, settings: Settings, index: Index | None = None) -> None:
        place, self.settings, self.access = settings.workplace, settings, settings.access
        self.index, self._is_closing = index or place.open_to_serve(), threading.Event()
        self.upstream: Upstream | None = None
        if settings.engine:
            from intently.server import upstream  # an HTTP client is slow to load

            self.upstream = upstream.Upstream(settings.engine, self.index, place.allowed_hosts)
        if (job := settings.first_job) and (columns := job.options.get("columns")) and columns.private:
            # An index that had these columns in the open would show them until the job came to them.
            self.index.add(*job.sources, reads=False, **job.options)
        if not job and (unknown := self._unknown_counts()):
            raise QueryError(unknown[0])
        self.public_index = self.index.for_visitors()
        # Another engine's results lie in an index that the owner's commands for privacy would not reach.
        self.logs, self.actions = settings.logs and not self.upstream, Actions(self.index, self.public_index)
        if self.logs and self.index.is_read_only:
            self.index.log.open()  # a folder that cannot be written would otherwise lose every visit
        self.lanes, self.metrics, self.thumbnails = Lanes(), Metrics(), Thumbnails()
        self.indexing = Background(place, settings.on_progress, self._indexed)
        self.preparing = Background(place, settings.on_progress, self._prepared)
        self._starting = threading.Thread(target=self._prepare, daemon=True)
        self.body_bytes = 0  # of the requests in hand

    def start(self) -> None:
        # Requests share the cores already, and BLAS's idle threads spin on those that the model needs.
        threadpool_limits(1, "blas")
        if self.index.preloading:
            self._starting.start()
        else:
            self.preparing.submit(PREPARING)
        threading.Thread(target=self._tidy_now_and_then, daemon=True).start()
        if self.index.is_read_only:
            return
        if self.settings.first_job:
            self.indexing.submit(self.settings.first_job)
        if self.settings.refresh_seconds and not self.upstream:
            threading.Thread(target=self._refresh_now_and_then, daemon=True).start()
        elif self.settings.regions:
            self.indexing.submit(REGIONS)

    def close(self) -> None:
        self._is_closing.set()
        self.lanes.close()
        if self._starting.is_alive():
            self._starting.join(GRACE_SECONDS)
        self.preparing.close()
        self.indexing.close()
        if self.upstream:
            self.upstream.close()
        self.index.close()

    def require_writable(self) -> None:
        if self.index.is_read_only:
            raise ReadOnlyError.of(self.index.path)

    def require_model(self) -> None:
        """Requests that waited for a download would take every thread."""
        if self.preparing.progress:
            raise HTTPException(
                503, "the model is still being prepared; try again soon", {"Retry-After": "2"}
            )

    def require_model_for(self, words: str) -> None:
        """Until some picture is read, words are looked for in text alone."""
        if self.preparing.progress and words.strip():
            results, pending = self.index.totals()
            if results > pending:
                self.require_model()

    def counts_for(self, role: Role) -> list[str]:
        """What the page counts by, until the searcher chooses more."""
        if self.upstream:
            return ["host"] if "host" in self.index.columns() else []
        usual = ["year", *["folder"] * (role is Role.OWNER), "site"]
        return list(dict.fromkeys([*usual, *filter(None, map(self._count_name, self.settings.facets))]))

    def _refresh_now_and_then(self) -> None:
        """By scanning, since network shares send no events. Crawls are too heavy to repeat unasked."""
        while not self._is_closing.is_set():
            if not self.indexing.is_working:
                self.indexing.submit(TIMED_REFRESH, keeps_outcomes=True)
            self._is_closing.wait(self.settings.refresh_seconds)

    def _tidy_now_and_then(self) -> None:
        while not self._is_closing.is_set():
            try:
                self.index.log.tidy()
            except IntentlyError as error:
                logging.getLogger("intently").warning("warning: old visits were not deleted: %s", error)
            self._is_closing.wait(TIDY_SECONDS)

    def _count_name(self, given: str) -> str | None:
        columns = [column for column in self.index.columns() if plain_name(column) == plain_name(given)]
        if columns:
            return f"column.{columns[0]}" if columns[0] in FACETS else columns[0]
        return given if given == "orientation" else None

    def _unknown_counts(self) -> list[str]:
        return [
            f"cannot count by {name!r}; the public columns are: {', '.join(self.index.columns()) or 'none'}"
            for name in self.settings.facets
            if name not in FACETS and not self._count_name(name)
        ]

    def _indexed(self, job: Job, outcome: Outcome) -> None:
        if isinstance(outcome, AddReport):
            if job == REGIONS:
                return
            if self.settings.regions:
                self.indexing.submit(REGIONS)
            outcome.warnings += self._unknown_counts()
            if job == TIMED_REFRESH and not (outcome.added or outcome.updated or outcome.removed):
                return
        self.settings.on_outcome(outcome)

    def _prepare(self) -> None:
        """To build the model takes gigabytes and the interpreter's lock, so a child does that."""
        if self.index.preloading and not self.index.preloading.exception():
            self._warm_up()
        else:
            self.preparing.submit(PREPARING)

    def _prepared(self, job: Job, outcome: Outcome) -> None:
        if isinstance(outcome, IntentlyError):
            self.settings.on_outcome(outcome)
        else:
            self._warm_up()

    def _warm_up(self) -> None:
        with suppress(IntentlyError):  # the first search will say it
            self.index.warm_up()
            if self.access.without_token >= Role.VISITOR and not self._is_closing.is_set():
                self.public_index.warm_up()
        gc.collect()
        gc.freeze()  # or now and then a request would wait while all that is loaded is looked through
