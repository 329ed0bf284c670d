"""The Python API. Each call imports what it needs, so that a command starts no slower for all the others."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from intently.core.errors import QueryError, SourceError
from intently.core.memo import Recent
from intently.core.reports import (
    AddReport,
    ExportReport,
    LearnReport,
    OnProgress,
    ReembedReport,
    Status,
    silently,
)
from intently.retrieval.words.syntax import parse
from intently.store.model import Model
from intently.store.snapshots.sealed import open_store

if TYPE_CHECKING:
    from concurrent.futures import Future

    from intently.answers.classes import Classes
    from intently.answers.details import Wanted
    from intently.answers.intent import Intent
    from intently.answers.listed import Candidate
    from intently.answers.questions import Inquiries
    from intently.clicks.log import Log
    from intently.concepts.teaching import Concepts
    from intently.core.attributes import Classified
    from intently.core.checks import CheckReport
    from intently.core.columns import Columns
    from intently.core.insights import Insights
    from intently.core.results import Count, Details, Hit, Ranked, Results, Sense
    from intently.core.trained import TrainReport
    from intently.encoding.encoder import Encoder
    from intently.retrieval.corpora.filters import Where
    from intently.retrieval.evidence.examples import Given
    from intently.retrieval.evidence.statements import Said
    from intently.store.activity.access import Activity


class Index:
    """A searchable collection of pictures, kept in one folder. Threads may share it.

    `path` defaults to $INTENTLY_INDEX, or else to the user's data folder. `model` is a SigLIP checkpoint's
    name or folder; an index remembers its own. `progress` is called as long tasks advance. Candidates'
    URLs are fetched only from public addresses, and from `allowed_hosts`. A snapshot opens read-only, and
    keeps its log and its caches in the folder `visits`. Given the `first_query`, the model loads while the
    index opens.
    """

    def __init__(
        self,
        path: str | Path | None = None,
        *,
        model: str | Path | Encoder | None = None,
        recipe: str | None = None,
        progress: OnProgress = silently,
        create: bool = True,
        allowed_hosts: Collection[str] = (),
        visits: str | Path | None = None,
        first_query: str = "",
    ) -> None:
        self._store, self._progress = open_store(path, create, visits), progress
        self._model = Model(self._store.catalogue, model, recipe, progress)
        self._model.encode_ahead(parse(first_query).words)
        from intently.ingest.callers.outside import Outside
        from intently.retrieval.corpora.snapshot import Snapshot

        hosts = self._allowed_hosts = (
            (allowed_hosts,) if isinstance(allowed_hosts, str) else tuple(allowed_hosts)
        )
        self._outside, self._view = Outside(self._store, self._model, hosts), Snapshot
        self._inquiries: Inquiries | None = None
        self._activity, self._visits = self._store.activity, self._store.visits
        self._when: int | None = None
        self._totals = Recent[object, tuple[int, int]](1)
        self._status = Recent[int, Status](1)

    @classmethod
    def restore(cls, snapshot: str | Path, path: str | Path | None = None, **settings: Any) -> Self:
        """Copy a snapshot to a new folder, as an index that can be changed, and open that."""
        from intently.store.snapshots.copying import restore

        return cls(restore(snapshot, path, settings.get("progress", silently)), **settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the files, the model and the decoder processes."""
        from intently.ingest.decoder import end_spare_decoders

        self._inquiries = None
        self._outside.close()
        end_spare_decoders()
        self._model.close()
        self._store.close()

    @property
    def path(self) -> Path:
        return self._store.folder

    @property
    def is_read_only(self) -> bool:
        """Whether it is a snapshot."""
        return self._store.is_read_only

    @property
    def log(self) -> Log:
        """The click log: recording, settings, forgetting and export."""
        from intently.clicks.log import Log

        return Log(self._visits, self._activity, lambda: self._current().crowd.things, self._store.cache)

    @property
    def concepts(self) -> Concepts:
        """The concepts: teaching, labelling, links from keywords, export and import."""
        from intently.concepts.teaching import Concepts

        return Concepts(self._current)

    def add(
        self,
        *sources: str | Path,
        columns: Columns | None = None,
        ocr: bool | None = None,
        crawls: bool = True,
        reads: bool = True,
        ray: str | None = None,
        **options: Any,
    ) -> AddReport:
        """Index folders, tables, sites and archives, and return once all is embedded. It is cheap to repeat.

        A table that is given with a folder whose files it names is joined to them. `options` are those of
        `Options`, and are remembered. With no source, every known one is refreshed, or with `crawls=False`
        those on disks; one that fails gives a warning. With `reads=False`, text and column roles take
        effect, but pictures are left to the next call. `ray` is the address of a Ray cluster, which then
        reads, decodes and embeds.
        """
        from intently.core.options import Options
        from intently.ingest.adding import add

        said = Options.of(self._allowed_hosts, columns=columns, **options)
        if said.are_for_a_source and not sources:
            raise SourceError("options are remembered for each source; name the one that these are for")
        return add(self._store, sources, said, ocr, self._model, self._progress, crawls, reads, ray)

    def learn(self, *logs: str | Path, columns: Mapping[str, str | int] | None = None) -> LearnReport:
        """Import click logs: UBI, Metarank's events or tables. The next search uses them.

        A log is a file, a folder of files, a read-only server's folder of visits, or "-" for standard input.
        `columns` names a table's columns by their roles, such as {"query": "term", "item": "sku"}. What was
        imported before counts once.
        """
        from intently.clicks.imports.learn import learn

        things = self._current().crowd.things
        return learn(self._activity, self._store.cache, things, logs, columns or {}, self._progress)

    def snapshot(self, target: str | Path, *, wait: float = 600) -> Path:
        """Copy the index to a new folder, for read-only servers or as a backup, and return that folder.

        Searches and clicks go on meanwhile. It waits up to `wait` seconds for another writer to finish.
        """
        from intently.clicks.snapshots import snapshot

        return snapshot(self._store, self.log, target, wait, self._progress)

    def train(self, method: str, file: str | Path, **options: str | Path | None) -> TrainReport:
        """Train a method from a file about this index's pictures, in place of any earlier training.

        Judgments are a table of labels, with the `label_column`, `query_column` and `separators` that
        `evaluate` takes, or qrels with `topics`. docs/methods.md has the rest.
        """
        from intently.training import train

        self._store.require_writable()
        return train(self, self._current(), method, file, options, self._progress)

    def untrain(self, method: str) -> bool:
        """Undo `train`, and say whether there was anything to undo."""
        from intently.training import untrain

        self._store.require_writable()
        return untrain(self.path, method)

    def reembed(self, model: str | Path | Encoder) -> ReembedReport:
        """Change the index's model. Ids, clicks, concepts and what is hidden stay.

        Searches use the old model until all is embedded. It may be stopped, and goes on from there.
        """
        from intently.ingest.reembedding import reembed

        return reembed(self._store, self._model.successor(model), self._progress)

    def remove(self, *targets: str | Path, quick: bool = False) -> int:
        """Take out sources, paths, URLs or pictures (by id), and return the number of places touched.

        It rewrites the catalogue, so that no byte of them stays. `quick` leaves that to a later call.
        """
        from intently.ingest.removing import remove

        return remove(self._store, targets, quick)

    def hide(self, *targets: str | Path) -> int:
        """Keep pictures out of every answer, now and later, and return how many more are hidden.

        A target is a picture's id, a path or URL with all below it, or "COLUMN=VALUE".
        """
        from intently.ingest.hiding import hide

        return hide(self._store, targets)

    def unhide(self, *targets: str | Path) -> int:
        """Undo `hide`, and return how many pictures show again."""
        from intently.ingest.hiding import unhide

        return unhide(self._store, targets)

    def search(
        self,
        query: str | None = "",
        *,
        method: str = "auto",
        sort: str = "relevance",
        limit: int = 20,
        offset: int = 0,
        explain: bool = False,
        after: str | None = None,
        **intent: Unpack[Intent],
    ) -> Results:
        """Find pictures by words, by examples, or by both. With neither, list them.

        `like` and `unlike` take examples: ids, `Path`s, bytes or PIL images. `box` marks an object on the
        first like. `attributes` are such as "more formal". `sense` takes one or more of the query's senses,
        and `concept` a name. `where` takes filters such as "date>=2020". `explain` gives reasons.
        `sort` may put the "newest" or "oldest" matches first. For a later page, pass the first one's
        `query_id` as `after`, so that clicks made since do not reorder the results.
        """
        from intently.answers.pages import Paging, search

        return search(self._current, query, method, intent, Paging(sort, limit, offset, after), explain)

    def senses(
        self,
        query: str | None = "",
        candidates: Iterable[Candidate] | None = None,
        *,
        like: Given | Sequence[Given] = (),
        where: Where | None = None,
        method: str = "auto",
        limit: int | None = None,
        deadline: float | None = None,
        paths: bool = True,
    ) -> list[Sense[Any]]:
        """Share a query's matches out among its meanings. `limit` cuts each one's hits, but not its size.

        With `candidates`, which are as for `rerank`, it groups those, and its hits are `Ranked`.
        """
        from intently.answers.questions import Question
        from intently.answers.reranking import Offer, senses_among
        from intently.answers.senses import senses_of
        from intently.ranking.choosing import grouper_named

        if limit is not None and limit < 0:
            raise QueryError("limit cannot be negative")
        grouper, inquiries, question = (
            grouper_named(method),
            self._current(),
            Question(query or "", like, (), where),
        )
        if candidates is None:
            return senses_of(inquiries.open(question, grouper), grouper, limit)
        if where:
            raise QueryError("filters choose among the index's pictures, and not among candidates")
        return senses_among(inquiries, question, grouper, Offer(candidates, deadline, paths), limit)

    def rerank(
        self,
        query: str | None,
        candidates: Iterable[Candidate],
        *,
        like: Given | Sequence[Given] = (),
        unlike: Given | Sequence[Given] = (),
        attributes: Said | Sequence[Said] = (),
        concept: str | None = None,
        method: str = "auto",
        deadline: float | None = None,
        paths: bool = True,
    ) -> list[Ranked]:
        """Re-order another engine's results, which come best first. Each gets exactly one result.

        A candidate is a picture, a URL, a text, an id, or a mapping with "id", "image" or "text". Pictures
        that are not embedded within `deadline` seconds keep their places, and are embedded afterwards.
        Turn `paths` off for strings from others, so that none can name a local file.
        """
        from intently.answers.questions import Question
        from intently.answers.reranking import Offer, rerank
        from intently.ranking.choosing import method_named

        question = Question(query or "", like, unlike, attributes=attributes, concept=concept)
        return rerank(self._current(), question, method_named(method), Offer(candidates, deadline, paths))

    def counts(
        self,
        query: str | None = "",
        *,
        by: str | Sequence[str] = ("year", "folder", "site"),
        method: str = "auto",
        **intent: Unpack[Intent],
    ) -> dict[str, list[Count]]:
        """Count a search's matches by "year", "folder", "site", "orientation" or any of `columns()`."""
        from intently.answers.counting import counts_of

        return counts_of(self._current(), query, method, intent, [by] if isinstance(by, str) else by)

    def questions(
        self,
        query: str | None = "",
        *,
        like: Given | Sequence[Given] = (),
        unlike: Given | Sequence[Given] = (),
        skip: Sequence[str] = (),
        where: Where | None = None,
        method: str = "auto",
        limit: int = 5,
    ) -> list[Hit]:
        """The pictures whose like or dislike would tell most, less those whose ids are in `skip`."""
        from intently.answers.asking import questions_of
        from intently.answers.questions import Question
        from intently.ranking.choosing import asker_named

        question = Question(query or "", like, unlike, where)
        return questions_of(self._current(), question, asker_named(method), skip, limit)

    def attributes(self, query: str | None = "", *, limit: int = 6, **intent: Unpack[Intent]) -> list[str]:
        """Attributes worth asking for more or less of: trained ones, and those in which matches differ."""
        from intently.answers.offers import offers

        return offers(self._current(), query, intent, limit)

    def classify(
        self, classes: Classes, *, where: Where | None = None, ordered: bool = True
    ) -> list[Classified]:
        """Give each picture one of some classes, which are known only by their attributes.

        `classes` maps names to attributes, the most striking first, or is a table of class and attributes.
        """
        from intently.answers.classes import classified

        return classified(self._current(), classes, where, ordered)

    def columns(self) -> list[str]:
        """The tables' columns, less those that are private or name pictures."""
        return list(self._current().snapshot.shown_columns)

    def suggest(self, typed: str, limit: int = 8) -> list[str]:
        """Complete a query with past ones that several people made, and with the collection's words."""
        from intently.answers.completing import completions

        return completions(self._current(), typed, max(limit, 0))

    def insights(self, *queries: str, days: int | None = None, limit: int = 20) -> Insights:
        """Sum up the click log, or its last `days`. Named queries get their own figures and goals."""
        from intently.answers.insights import insights_of

        return insights_of(self._current(), queries, days, limit)

    def look_up(self, *pictures: Wanted) -> list[Hit]:
        """The hits for ids. Where products share a photo, a pair of id and key says which is meant."""
        from intently.answers.details import hits_for

        return hits_for(self._current().snapshot, pictures)

    def details(
        self,
        picture: Wanted,
        query: str | None = "",
        *,
        method: str = "auto",
        **intent: Unpack[Intent],
    ) -> Details:
        """One picture as this search judges it, with its reasons and its near-copies."""
        from intently.answers.details import details_of

        return details_of(self._current(), picture, query, method, intent)

    def remember(self, picture: bytes) -> str:
        """Embed a picture without indexing it, and return an id that serves as an example for 30 days."""
        return self._outside.of(self._model.now()).remember(picture)

    def export(
        self,
        target: str | Path,
        query: str | None = "",
        *,
        method: str = "auto",
        copies: bool = True,
        **intent: Unpack[Intent],
    ) -> ExportReport:
        """Write every match: as a manifest (.csv, .tsv, .jsonl), vectors (.npz), or files in a folder."""
        from intently.answers.export import export

        return export(self._current(), target, query, method, intent, copies, self._progress)

    def prepare(self, *keywords: str) -> dict[str, tuple[str, ...]]:
        """Learn these keywords' signatures ahead of their first use, and return their reference classes."""
        from intently.answers.preparing import prepare

        return prepare(self._current(), keywords, self._progress)

    def prepare_regions(self) -> int:
        """Keep every picture's local features, so that a box finds small objects anywhere.

        It is optional, may be stopped at any time, and goes on from there. It returns how many were new.
        """
        from intently.answers.preparing import prepare_regions

        self._store.require_writable()
        return prepare_regions(self._current().snapshot, self._progress)

    def duplicates(self, where: Where | None = None, against: Where | None = None) -> list[tuple[Hit, ...]]:
        """Group the pictures that are copies or near-copies of each other, the best of each group first.

        `where` narrows the pictures. With `against`, only copies between the two sides count.
        """
        from intently.answers.duplicates import duplicates_of

        return duplicates_of(self._current(), where, against, self._progress)

    def status(self) -> Status:
        """Say what the index holds, what is still to be read, and what was skipped."""
        from intently.answers.status import status_of

        return self._status.get(self._store.catalogue.db.edition, lambda: status_of(self._store))

    def check(self) -> CheckReport:
        """Verify all that the index holds, and say what mends each problem. It reads every file.

        Damaged derived files and caches are rebuilt, and the next `add` makes lost previews again.
        """
        from intently.answers.checking import check

        return check(self._store, self._progress)

    def probe(self) -> None:
        """Raise an error unless the index can be searched. It is cheap to repeat."""
        self._current()

    def totals(self) -> tuple[int, int]:
        """How many results an empty query lists, and how many places are pending. It is cheap to repeat."""

        def count() -> tuple[int, int]:
            listing = self.search(limit=0)
            return listing.total, listing.pending

        return self._totals.get((self._store.revision().number, self._store.catalogue.db.edition), count)

    @property
    def preloading(self) -> Future[Any] | None:
        """The work on the first query, if any. It fails if the model has still to be fetched or built."""
        return self._model.ahead

    def prepare_model(self) -> None:
        """Fetch, build and load what words need."""
        (model := self._model.now()).text_vector("")
        model.vocabulary()

    def warm_up(self) -> None:
        """Prepare the model and load the index, so that the first search by words is as quick as any."""
        from intently.answers.preparing import load

        self.prepare_model()
        self.search("picture")
        load(self._current().snapshot)

    def expect_clicks(self, query: str, where: Where | None = None) -> None:
        """Fit the query's space now, so that the first like is as quick as later ones."""
        from intently.answers.preparing import expect_clicks
        from intently.answers.questions import Question

        expect_clicks(self._current(), Question(query, where=where))

    def forget_orders(self) -> None:
        """Make the next search run its method even if it repeats one, as timing it needs."""
        self._current().orders.clear()

    def for_visitors(self) -> Self:
        """A view whose answers hold no paths, and that cannot filter by them or by private columns."""
        from intently.retrieval.corpora.public import PublicSnapshot

        view = copy(self)
        view._view, view._inquiries = PublicSnapshot, None
        return view

    def with_log(self, activity: Activity, when: int | None = None) -> Self:
        """A view that learns from another log, whose clicks are as old as they were at `when`, if given."""
        view = copy(self)
        view._activity, view._visits, view._when, view._inquiries = activity, activity, when, None
        return view

    def _current(self) -> Inquiries:
        from intently.answers.questions import Inquiries
        from intently.clicks.crowd import Crowd

        revision, inquiries = self._store.revision(), self._inquiries
        if inquiries is None or inquiries.snapshot.revision is not revision:
            snapshot = self._view(self._store, revision, self._progress)
            model = self._model.of(revision.space)
            crowd = Crowd(snapshot, model, self._activity, self._when)
            inquiries = self._inquiries = Inquiries(snapshot, model, self._outside.of(model), crowd)
        return inquiries
