"""The Python API."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from intently.core.columns import Columns
from intently.core.errors import QueryError, SourceError
from intently.core.limits import MAX_EXAMPLES
from intently.core.query import Example, Query
from intently.core.reports import AddReport, OnProgress, SourceStatus, Status, silently
from intently.core.results import Hit, Results
from intently.encoding.encoder import Encoder
from intently.ingest.adding import add
from intently.ingest.removing import remove
from intently.ranking import method_named
from intently.retrieval.copies import copy_groups
from intently.retrieval.examples import Examples, Given
from intently.retrieval.filters import Where, conditions_of
from intently.retrieval.hits import grouped_hits, page
from intently.retrieval.search import Search
from intently.retrieval.snapshot import Snapshot
from intently.retrieval.syntax import parse
from intently.retrieval.thesaurus import thesaurus_with
from intently.sources.plan import catalogues_of, restored
from intently.store.folder import SYNONYMS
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
        self._snapshot: Snapshot | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the files, the model and the decoder process."""
        self._snapshot = None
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
        where: Where | None = None,
        method: str = "auto",
        limit: int = 20,
        offset: int = 0,
    ) -> Results:
        """Find pictures by words, by examples, or by both. With neither, list them.

        An example is a picture's id, a `Path`, bytes or a PIL image. `where` takes filters such as
        "date>=2020" or {"artist": "Monet"}.
        """
        if limit < 0 or offset < 0:
            raise QueryError("limit and offset cannot be negative")
        chosen, snapshot = method_named(method), self._current()
        parsed = parse(query or "")
        asked = Query(parsed.words, self._read(like, snapshot), self._read(unlike, snapshot))
        chosen.check(asked)
        thesaurus = thesaurus_with(self.path / SYNONYMS)
        search = Search(
            snapshot, self._model, thesaurus, asked, parsed, conditions_of(where), chosen.stage(asked)
        )
        pool, pooled = search.pool()
        return page(search, pooled, chosen(asked, pool), offset, limit)

    def duplicates(self, where: Where | None = None, against: Where | None = None) -> list[tuple[Hit, ...]]:
        """Group the pictures that are copies or near-copies of each other, the best of each group first.

        `where` narrows the pictures. With `against`, only copies between the two sides count.
        """
        snapshot, conditions = self._current(), conditions_of(where)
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

    def _current(self) -> Snapshot:
        revision, snapshot = self._store.revision(), self._snapshot
        if snapshot is None or snapshot.revision is not revision:
            snapshot = self._snapshot = Snapshot(self._store, revision, self._progress)
        return snapshot

    def _read(self, given: Given | Sequence[Given], snapshot: Snapshot) -> tuple[Example, ...]:
        several = [given] if isinstance(given, Given) else given or ()
        if len(several) > MAX_EXAMPLES:
            raise QueryError(f"a search takes at most {MAX_EXAMPLES} likes and as many dislikes")
        return tuple(self._examples.example(each, snapshot) for each in several)
