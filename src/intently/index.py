"""The Python API."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from intently.answers.export import export
from intently.answers.pages import page
from intently.answers.preparing import prepare
from intently.answers.questions import Inquiries, Question
from intently.answers.senses import Chosen, inquire, senses_of
from intently.core.columns import Columns
from intently.core.errors import QueryError, SourceError
from intently.core.locations import location_of
from intently.core.reports import AddReport, ExportReport, OnProgress, SourceStatus, Status, silently
from intently.core.results import Hit, Results, Sense
from intently.encoding.encoder import Encoder
from intently.ingest.adding import add
from intently.ingest.removing import remove
from intently.ranking import grouper_named, method_named
from intently.retrieval.copies import copy_groups
from intently.retrieval.examples import Examples, Given
from intently.retrieval.filters import Where, conditions_of
from intently.retrieval.hits import grouped_hits
from intently.retrieval.snapshot import Snapshot
from intently.sources.plan import catalogues_of, restored
from intently.store.model import Model
from intently.store.store import Store


class Index:
    """A searchable collection of pictures, kept in one folder. Threads may share it.

    `path` defaults to $INTENTLY_INDEX, or else to the user's data folder. `model` is a SigLIP checkpoint's
    name or folder; an index remembers its own. `progress` is called as long tasks advance.
    """

    def __init__(
        self,
        path: str | Path | None = None,
        *,
        model: str | Path | Encoder | None = None,
        recipe: str | None = None,
        progress: OnProgress = silently,
        create: bool = True,
    ) -> None:
        self._store, self._progress = Store(path, create), progress
        self._model = Model(self._store.catalogue, model, recipe, progress)
        self._examples = Examples(self._model)
        self._inquiries: Inquiries | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the files, the model and the decoder process."""
        self._inquiries = None
        self._examples.close()
        self._model.close()
        self._store.close()

    @property
    def path(self) -> Path:
        return self._store.folder

    def add(self, *sources: str | Path, columns: Columns | None = None) -> AddReport:
        """Index folders, files and manifests, and return once all is embedded. It is cheap to repeat.

        A table that is given with a folder whose files it names is joined to them.
        """
        if not sources:
            raise SourceError("name a folder, a file or a manifest to add")
        return add(self._store, sources, columns or Columns(), self._model, self._progress)

    def remove(self, *targets: str | Path) -> int:
        """Take out sources, folders, files or pictures (by id), and return the number of places touched."""
        return remove(self._store, targets)

    def search(
        self,
        query: str | None = "",
        *,
        like: Given | Sequence[Given] = (),
        unlike: Given | Sequence[Given] = (),
        sense: Chosen | Sequence[Chosen] | None = None,
        where: Where | None = None,
        method: str = "auto",
        limit: int = 20,
        offset: int = 0,
        explain: bool = False,
    ) -> Results:
        """Find pictures by words, by examples, or by both. With neither, list them.

        An example is a picture's id, a `Path`, bytes or a PIL image. `sense` takes one or more of the query's
        senses. `where` takes filters such as "date>=2020" or {"artist": "Monet"}. `explain` gives reasons.
        """
        if limit < 0 or offset < 0:
            raise QueryError("limit and offset cannot be negative")
        chosen = method_named(method)
        inquiry = inquire(self._current(), Question(query or "", like, unlike, where), chosen, sense)
        return page(inquiry, chosen, offset, limit, explain)

    def senses(
        self,
        query: str | None = "",
        *,
        like: Given | Sequence[Given] = (),
        where: Where | None = None,
        method: str = "auto",
        limit: int | None = None,
    ) -> list[Sense]:
        """Share a query's matches out among its meanings. `limit` cuts each one's hits, but not its size."""
        if limit is not None and limit < 0:
            raise QueryError("limit cannot be negative")
        grouper = grouper_named(method)
        return senses_of(
            self._current().open(Question(query or "", like, (), where), grouper), grouper, limit
        )

    def export(
        self,
        target: str | Path,
        query: str | None = "",
        *,
        like: Given | Sequence[Given] = (),
        unlike: Given | Sequence[Given] = (),
        sense: Chosen | Sequence[Chosen] | None = None,
        where: Where | None = None,
        method: str = "auto",
        copies: bool = True,
    ) -> ExportReport:
        """Write every match: as a manifest (.csv, .tsv, .jsonl), vectors (.npz), or files in a folder."""
        chosen = method_named(method)
        inquiry = inquire(self._current(), Question(query or "", like, unlike, where), chosen, sense)
        return export(inquiry, chosen, Path(location_of(target)), copies, self._progress)

    def prepare(self, *keywords: str) -> dict[str, tuple[str, ...]]:
        """Learn these keywords' signatures ahead of their first use, and return their reference classes."""
        return prepare(self._current(), keywords, self._progress)

    def duplicates(self, where: Where | None = None, against: Where | None = None) -> list[tuple[Hit, ...]]:
        """Group the pictures that are copies or near-copies of each other, the best of each group first.

        `where` narrows the pictures. With `against`, only copies between the two sides count.
        """
        snapshot, conditions = self._current().snapshot, conditions_of(where)
        here = snapshot.allowed_places(conditions)
        there = None if against is None else snapshot.allowed_places(conditions_of(against))
        return grouped_hits(snapshot, copy_groups(snapshot, here, there, self._progress))

    def status(self) -> Status:
        """Say what the index holds, what is still to be read, and what was skipped."""
        catalogue = self._store.catalogue
        sources, counts = [restored(*source) for source in catalogue.sources()], catalogue.source_counts()
        return Status(
            path=str(self.path),
            format_version=catalogue.db.version,
            model=space.model if (space := catalogue.space) else None,
            pictures=catalogue.picture_count(),
            pending=catalogue.pending_count(),
            sources=[
                SourceStatus(
                    each.location, each.kind, catalogues_of(each), *counts.get(each.location, (0, 0, 0))
                )
                for each in sources
            ],
            skipped=catalogue.problems(),
        )

    def _current(self) -> Inquiries:
        revision, inquiries = self._store.revision(), self._inquiries
        if inquiries is None or inquiries.snapshot.revision is not revision:
            snapshot = Snapshot(self._store, revision, self._progress)
            inquiries = self._inquiries = Inquiries(snapshot, self._model, self._examples)
        return inquiries
