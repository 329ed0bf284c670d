"""An index's click log, as its owner uses it."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from intently.clicks import privacy
from intently.clicks.bias import is_stale, refit
from intently.clicks.forgetting import EVERYTHING, erase, expire, forget_marked, mark_forgotten, scrub
from intently.clicks.recording import record_event, record_stray, record_visit
from intently.clicks.recounting import is_uncounted, recount
from intently.clicks.shown import Shown, shown_by
from intently.clicks.things import Things
from intently.core.concepts import NO_CONCEPT, key_of
from intently.core.errors import BusyError
from intently.core.limits import MAX_LOGGED_NAME_CHARS, MAX_LOGGED_QUERY_CHARS
from intently.core.reports import LogStatus
from intently.core.results import Hit, Ranked, Results
from intently.core.visits import Visit, iso_time, number_of, topic_of
from intently.retrieval.words.syntax import parse
from intently.store.activity.access import Activity
from intently.store.caches.searches import Cache


class Log:
    """Who searched for what, and what they chose. It lies in the index's folder, and holds no addresses.

    On a snapshot, it is the readers' own log, and only its settings come from the index's, `main`.
    """

    def __init__(
        self, activity: Activity, main: Activity, things: Callable[[], Things], cache: Cache
    ) -> None:
        self._activity, self._main, self._things, self._cache = activity, main, things, cache

    @property
    def path(self) -> Path:
        return self._activity.path

    @property
    def is_on(self) -> bool:
        return privacy.is_on(self._activity)

    @property
    def retention_days(self) -> int:
        return privacy.retention_days(self._activity)

    @property
    def has_snapshots(self) -> bool:
        """Whether read-only servers may hold further visits."""
        return privacy.has_snapshots(self._main)

    def open(self) -> None:
        """Make the file now, or say why visits cannot be logged."""
        self._activity.connect().close()

    def configure(self, *, on: bool | None = None, retention_days: int | None = None) -> None:
        """While the log is off, `record` and `click` do nothing. Visits past the retention are deleted."""
        privacy.configure(self._main, on, retention_days)
        self.tidy()

    def record(
        self,
        query: str,
        shown: Sequence[Hit | Ranked],
        *,
        query_id: str | None = None,
        client: str | None = None,
        offset: int = 0,
        columns: int = 0,
        narrowed: bool = False,
        concept: str | None = None,
    ) -> str:
        """Log a page of results as it was shown, and return the id by which clicks refer to it.

        `columns` is 1 for a list and more for a grid. A page that was `narrowed`, by an example, a sense or
        an order by date, is counted but teaches nothing. `concept` is the one that the searcher chose, if
        any, and never one that the words chose: the keyword network learns from it.
        """
        id = query_id or (shown.query_id if isinstance(shown, Results) else uuid.uuid4().hex)
        if self.is_on:
            text, time = query[:MAX_LOGGED_QUERY_CHARS].encode(errors="replace").decode(), privacy.now()
            client = self._logged_as(client) if client else None
            matches = shown.matches if isinstance(shown, Results) else sum(each.is_match for each in shown)
            choice = key_of(concept or "")[:MAX_LOGGED_NAME_CHARS]
            visit = Visit(
                *(id, time, text, number_of(topic_of(text)), time, client, None, offset, columns),
                *(matches, narrowed or not parse(text).words or choice not in ("", NO_CONCEPT)),
            )
            record_visit(self._activity.recorder, visit, self._things().shown(shown), choice)
            self._refit_if_stale()
        return id

    def click(
        self, query_id: str, picture: str | None = None, *, position: int | None = None, action: str = "click"
    ) -> None:
        """Log a click, like, dislike, add_to_cart or purchase. It is kept once this returns.

        The result is given by its id, key, path or URL, or by its position, counted from 1.
        """
        if picture and self._main.is_read_only and not self.shown(query_id):
            self.keep_stray(query_id, picture, position, action)
        elif self.is_on:
            record_event(self._activity.recorder, self._things(), query_id, action, picture, position)

    def keep_stray(self, query_id: str, picture: str, position: int | None, action: str) -> None:
        """Keep a click on a search that another of a snapshot's servers logged, for `learn` to join them."""
        if self.is_on:
            record_stray(self._activity.recorder, self._things(), query_id, action, picture, position)

    def shown(self, query_id: str) -> Shown | None:
        return shown_by(self._activity, query_id)

    def status(self) -> LogStatus:
        counts, first, last = [0, 0, 0, 0], None, None
        if self._activity.exists:
            [(*counts, first, last)] = self._activity.reader.rows(
                "SELECT (SELECT count(*) FROM visits), (SELECT count(*) FROM events), "
                "(SELECT count(*) FROM topics), "
                "(SELECT count(DISTINCT client) FROM visits WHERE client NOT NULL), "
                "(SELECT min(time) FROM visits), (SELECT max(time) FROM visits)"
            )
        visits, events, queries, clients = counts
        times = (iso_time(each) if each else None for each in (first, last))
        return LogStatus(self.is_on, self.retention_days, visits, events, queries, clients, *times)

    def export(self, path: str | Path) -> int:
        """Write the log as UBI 1.3.0 JSON lines, to a file or to "-", and return the number of visits."""
        from intently.clicks.exporting import export_log

        return export_log(self._activity, self._things(), path)

    def forget(self, client: str, *, at_once: bool = True) -> int:
        """Delete a client's visits and all that was learned from them, and return how many there were.

        Removing their last traces rewrites the whole log. Without `at_once` that is left to `tidy`.
        """
        if not self._main.exists:
            return 0
        client = self._logged_as(client.encode(errors="replace").decode())
        if self.has_snapshots:
            mark_forgotten(self._activity.writer, [(number_of(client), privacy.now())])
        return self._erase("client = ?", client, at_once=at_once)

    def forget_all(self) -> int:
        return self._erase(EVERYTHING) if self._activity.exists else 0

    def tidy(self) -> None:
        """Delete the visits that are past the retention, or whose clients a snapshot says were forgotten."""
        if self._activity.exists:
            with suppress(BusyError), self._activity.alone(0), closing(self._activity.connect()) as db:
                if is_uncounted(db):
                    recount(db)
                expire(db, privacy.oldest_kept(self._activity))  # an import that has the turn does it itself
                if self._main.is_read_only:
                    mark_forgotten(db, self._main.reader.rows("SELECT * FROM forgotten"))
                    if forget_marked(db):
                        self._cache.keep_only(-1)
                scrub(self._activity, db)

    def _erase(self, choice: str, *parameters: object, at_once: bool = True) -> int:
        if count := erase(self._activity, choice, *parameters, at_once=at_once):
            self._cache.keep_only(-1)  # what searches keep there shows which words were asked for
        return count

    def _logged_as(self, client: str) -> str:
        return privacy.pseudonyms(self._main.reader if self._main.is_read_only else self._main.writer)(client)

    def _refit_if_stale(self) -> None:
        if not self._main.is_read_only and is_stale(self._activity.recorder):
            refit(self._activity.recorder)
