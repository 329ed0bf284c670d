"""Reading a snapshot. All that a reader writes goes to a folder of its own, on its own machine."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from intently.core.errors import StoreError
from intently.store.activity.access import Activity, SharedDatabase
from intently.store.caches.keypoints import KeptKeypoints
from intently.store.caches.searches import Cache
from intently.store.database import outdated
from intently.store.derived.publishing import Derived, Published
from intently.store.folder import (
    CACHE,
    DERIVED,
    VISITS,
    chosen_folder,
    data_folder,
    is_sealed,
    network_file_system,
    resolved,
)
from intently.store.snapshots.seal import Seal
from intently.store.store import Store

_ADVICE = "choose another folder with --visits or $INTENTLY_VISITS"


def open_store(path: str | Path | None, create: bool, visits: str | Path | None) -> Store:
    if is_sealed(folder := chosen_folder(path)):
        return SealedStore(folder, visits)
    if visits:
        raise StoreError(f"only a snapshot logs its visits elsewhere, and there is none in {folder}")
    return Store(folder, create)


class SealedStore(Store):
    """`own` serves one snapshot after another, and any number of processes at once."""

    def __init__(self, folder: Path, own: str | Path | None) -> None:
        seal = Seal.of(folder)
        own = _own_folder(own or os.environ.get("INTENTLY_VISITS") or data_folder() / "visits" / seal.family)
        super().__init__(folder, create=False)
        self.snapshot_time, self.visits = seal.time, OwnVisits(own / VISITS, self.activity)
        self._keep_in(cache := own / "snapshot-cache")
        for other in set(cache.glob("*/")) - {cache / seal.id}:  # it may hold what was removed since
            shutil.rmtree(other, ignore_errors=True)
        self.cache, self.keypoints = Cache(cache / seal.id), KeptKeypoints(cache / seal.id, folder / CACHE)
        self._links: TemporaryDirectory[str] | None = None

    def close(self) -> None:
        super().close()
        if self._links:
            self._links.cleanup()

    def revision(self) -> Published:
        with self._switching:
            self._revision = self._revision or self._linked().read()
        if self._revision is None:
            raise outdated(self.folder)
        return self._revision

    def _linked(self) -> Derived:
        """Even to read, tantivy writes a lock beside its files. So it gets links to them."""
        try:
            self._links = TemporaryDirectory(prefix="intently-", ignore_cleanup_errors=True)
            for folder, _, names in os.walk(self.folder / DERIVED):
                (linked := Path(self._links.name, os.path.relpath(folder, self.folder))).mkdir()
                for name in names:
                    _link(Path(folder, name), linked / name)
        except OSError as error:
            raise StoreError(f"a snapshot needs a temporary folder; name one in TMPDIR ({error})") from error
        return Derived(Path(self._links.name, DERIVED))


class OwnVisits(Activity):
    """The log of a snapshot's readers. It follows the snapshot's settings, and no search learns from it."""

    def __init__(self, path: Path, sealed: Activity) -> None:
        super().__init__(path)
        self._sealed = sealed

    def connect(self, waits_for_disk: bool = False) -> SharedDatabase:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(
                f"cannot log visits in {self.path.parent}: {error.strerror}; {_ADVICE}"
            ) from error
        return super().connect(waits_for_disk)

    def setting(self, name: str, default: Any = None) -> Any:
        return self._sealed.setting(name, default)


def _own_folder(path: str | Path) -> Path:
    own = resolved(path)
    if any(map(is_sealed, (own, *own.parents))):
        raise StoreError(f"{own} is in a snapshot, which is never written; {_ADVICE}")
    if kind := network_file_system(own):
        raise StoreError(
            f"{own} is on a network file system ({kind}), where a log would be damaged; {_ADVICE}"
        )
    return own


def _link(file: Path, link: Path) -> None:
    try:
        link.symlink_to(file)
    except OSError:  # Windows does not let everybody
        shutil.copyfile(file, link)
