"""An index's folder as a whole: any number of readers, and one writer at a time."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from intently.core.arrays import Floats, Ints
from intently.core.errors import BusyError, ReadOnlyError, StoreError
from intently.core.inverted import InvertedFile
from intently.core.memo import Memo, Recent
from intently.store.activity.access import Activity
from intently.store.caches.keypoints import KeptKeypoints
from intently.store.caches.memory import Memory
from intently.store.caches.searches import Cache
from intently.store.catalogue.hiding import Rules
from intently.store.catalogue.migrations import FORMAT
from intently.store.catalogue.reader import Catalogue
from intently.store.catalogue.writer import Writer
from intently.store.database import Database
from intently.store.derived.publishing import Derived, Published
from intently.store.folder import ACTIVITY, CACHE, CATALOGUE, DERIVED, PREVIEWS, index_folder, is_sealed
from intently.store.previews import Previews
from intently.store.turns import turn

_PATIENCE_SECONDS = 5.0
_CATCHING_UP_SECONDS = 2.0
_MOST_PALETTES = 30_000
_FIRST_PUBLISH_SECONDS, _PUBLISH_SECONDS = 1.0, 3.0
_PUBLISH_SHARE = 0.02  # of the time, at most, however large the index is


class Store:
    """Searches learn from `activity`, and are logged in `visits`. Only in a snapshot do the two differ."""

    snapshot_time: str | None = None

    def __init__(self, path: str | Path | None, create: bool = True) -> None:
        self.folder = index_folder(path, create)
        self.catalogue = Catalogue(Database(self.folder / CATALOGUE, FORMAT))
        self.is_read_only = is_sealed(self.folder)
        self.activity = self.visits = Activity(self.folder / ACTIVITY)
        self.previews = Previews(self.folder / PREVIEWS)
        self._keep_in(self.folder / CACHE)
        self.cache, self.keypoints = Cache(self.folder / CACHE), KeptKeypoints(self.folder / CACHE)
        self.inverted = Recent[bytes | None, tuple[Ints, InvertedFile]](1)  # with its pictures' rows
        self.palettes = Memo[int, Floats](_MOST_PALETTES)  # by picture, so they outlive a revision
        self._derived = Derived(self.folder / DERIVED)
        self._switching = threading.Lock()
        self._revision: Published | None = None
        self._publish_at = 0.0

    def close(self) -> None:
        self._revision = None
        self.inverted.clear()
        for memory in self.memories:
            memory.close()
        self.activity.close()
        self.visits.close()
        self.catalogue.db.close()

    @property
    def memories(self) -> list[Memory]:
        return [self.memory, self.uploads, *self.keypoints.memories]

    def require_writable(self) -> None:
        if self.is_read_only:
            raise ReadOnlyError.of(self.folder)

    @contextmanager
    def writing(self, patience: float = _PATIENCE_SECONDS) -> Iterator[Writer]:
        """Take the writer's turn. If it ends badly, the next reader publishes what was committed."""
        self.require_writable()
        busy = f"another process is writing the index in {self.folder}"
        try:
            with (
                turn(self.folder / "writer.lock", patience, busy),
                closing(Database(self.folder / CATALOGUE, FORMAT)) as db,
            ):
                writer = Writer(db)
                self.previews.tidy(db)
                if self._derived.stamp() is None:  # readers need some revision meanwhile
                    self.publish(writer)
                self._publish_at = time.monotonic() + _FIRST_PUBLISH_SECONDS
                yield writer
                self.publish(writer)
        except OSError as error:
            raise StoreError(f"cannot write the index in {self.folder}: {error.strerror or error}") from error

    def publish(self, writer: Writer) -> None:
        """Let searches see what the writer has committed."""
        if writer.revision != writer.setting("published"):
            Rules(writer).apply()
        self._derived.publish(writer, self._forget)
        self.cache.keep_only(writer.revision)
        self._publish_at = time.monotonic() + _FIRST_PUBLISH_SECONDS

    def publish_now_and_then(self, writer: Writer) -> None:
        """Call this often during long work."""
        if (now := time.monotonic()) >= self._publish_at:
            self.publish(writer)
            self._publish_at = now + max(_PUBLISH_SECONDS, (time.monotonic() - now) / _PUBLISH_SHARE)

    def revision(self) -> Published:
        """The newest finished revision. If a writer left one unfinished, finish it first."""
        with self._switching:
            revision = self._published()
            if revision is None or revision.number != self.catalogue.revision:
                # A writer that is still at work will publish by itself. On a full disk, the last one serves.
                with (
                    suppress(StoreError if revision else BusyError),
                    self.writing(0 if revision else _PATIENCE_SECONDS),
                ):
                    pass
                revision = self._published()
        if revision is None:
            raise BusyError(f"another process is rebuilding the index in {self.folder}; try again later")
        return revision

    def moves_on_from(self, revision: Published) -> bool:
        """Whether there is a later revision. For one that a writer is about to publish, it waits a little."""
        deadline = time.monotonic() + _CATCHING_UP_SECONDS
        while self.catalogue.revision != revision.number and time.monotonic() < deadline:
            if self.revision().number != revision.number:
                return True
            time.sleep(0.01)
        return False

    def _keep_in(self, cache: Path) -> None:
        self.memory, self.uploads = Memory(cache / "outside.db"), Memory(cache / "uploads.db")

    def _forget(self, ids: list[str]) -> None:
        for id in ids:
            self.previews.drop(id)
        self.keypoints.drop(ids)
        self.memory.drop_ending(ids)  # it may have been an example before it was indexed
        self.uploads.drop_ending(ids)

    def _published(self) -> Published | None:
        self._revision = self._derived.newest(self._revision)
        return self._revision
