"""Taking a snapshot of an index, and making an index of a snapshot. Each appears whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from intently.core.errors import BusyError, DamagedError, StoreError
from intently.core.files import sync_folder
from intently.core.reports import OnProgress, Progress
from intently.store.caches import keypoints
from intently.store.database import copy_database
from intently.store.folder import (
    ACTIVITY,
    CACHE,
    CATALOGUE,
    DERIVED,
    PREVIEWS,
    SEAL,
    SYNONYMS,
    TRAINED,
    chosen_folder,
    is_sealed,
    require_local,
    resolved,
)
from intently.store.snapshots.seal import Seal
from intently.store.store import Store

_STAGE = ".intently-partial-"
_KEYPOINTS = f"{CACHE}/{keypoints.FILE}"  # the rest of the cache tells of searchers, and stays behind
# A reader cannot keep what it works out, so each would read every place for these whenever it starts.
_ASKED_BY_THE_PAGE = ("fields", "private", "year", "folder", "site", "first day", "last day")


def take_snapshot(
    store: Store, target: Path, make_seal: Callable[[], Seal], patience: float, progress: OnProgress
) -> None:
    """The writer's turn keeps the catalogue and the files in step. Searches and clicks go on."""
    with ExitStack() as turn, _appearing(target, store.folder) as copy:
        try:
            writer = turn.enter_context(store.writing(0))
        except BusyError:
            progress(Progress("Waiting for another process to finish writing the index"))
            writer = turn.enter_context(store.writing(max(patience, 0)))
        store.publish(writer)
        for measure in _ASKED_BY_THE_PAGE:
            progress(Progress("Preparing filters"))
            store.revision().measures.table(writer, measure)
        seal = make_seal()
        with store.activity.alone():  # or it might hold half of an import
            _copy_databases(store.folder, copy, copy_database, progress, ACTIVITY)
        _copy_databases(store.folder, copy, copy_database, progress, CATALOGUE, _KEYPOINTS)
        _copy_files(store.folder, copy, progress)
        seal.write(copy)
        _sync(copy / SEAL)


def restore(path: str | Path, index: str | Path | None, progress: OnProgress) -> Path:
    """It only copies, so a snapshot of any earlier version will do. Returns the new index's folder."""
    snapshot, target = resolved(path), chosen_folder(index)
    require_local(target)
    if not is_sealed(snapshot):
        raise StoreError(f"there is no snapshot in {snapshot}")
    progress(Progress("Checking the snapshot's files"))
    changed = Seal.of(snapshot).changed_in(snapshot)
    if lost := [name for name in changed if not name.startswith(f"{DERIVED}/")]:
        raise DamagedError(
            f"{snapshot / lost[0]} is missing, or not as it was written",
            f"copy the snapshot again; or to use what is left, copy its folder and delete {SEAL} there",
        )
    with _appearing(target, snapshot) as copy:
        # Nobody holds a lock on a snapshot's databases, so they may be read as plain files.
        _copy_databases(snapshot, copy, shutil.copyfile, progress, ACTIVITY, CATALOGUE, _KEYPOINTS)
        _copy_files(snapshot, copy, progress)
        if changed:  # they are then made again
            shutil.rmtree(copy / DERIVED, ignore_errors=True)
    return target


@contextmanager
def _appearing(target: Path, source: Path) -> Iterator[Path]:
    """Yield a folder that takes the name `target` once it is whole, and is as private as `source`."""
    stage = target.parent / f"{_STAGE}{uuid.uuid4().hex}"
    try:
        _check(target, source)
        _sweep(target.parent)
        stage.mkdir(0o700, parents=True)
        with FileLock(stage / "lock"):
            (copy := stage / "copy").mkdir()
            yield copy
            for folder, _, _ in os.walk(copy):
                sync_folder(folder)
            shutil.copymode(source, copy)
            copy.chmod(copy.stat().st_mode | 0o700)
            with suppress(FileNotFoundError):
                target.rmdir()
            copy.rename(target)
            sync_folder(target.parent)
    except OSError as error:
        raise StoreError(f"cannot copy the index to {target}: {error.strerror or error}") from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _check(target: Path, source: Path) -> None:
    if target.is_relative_to(source) or any(map(is_sealed, target.parents)):
        raise StoreError(f"{target} is inside the index or a snapshot; choose a folder elsewhere")
    if os.path.ismount(target):
        raise StoreError(f"{target} is a mount point; choose a new folder inside it")
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise StoreError(f"{target} exists, and nothing is overwritten; choose a new folder")


def _sweep(folder: Path) -> None:
    """Remove what killed runs have left. One that is at work holds its lock."""
    for copy in folder.glob(f"{_STAGE}*/copy"):
        with suppress(OSError), FileLock(copy.with_name("lock"), 0):
            shutil.rmtree(copy.parent)


def _copy_databases(
    source: Path, target: Path, copy: Callable[[Path, Path], object], progress: OnProgress, *names: str
) -> None:
    for name in names:
        if (source / name).exists():
            progress(Progress(f"Copying {name}"))
            (target / name).parent.mkdir(exist_ok=True)
            copy(source / name, target / name)
            _sync(target / name)


def _copy_files(source: Path, target: Path, progress: OnProgress) -> None:
    if (source / SYNONYMS).exists():
        _copy(source / SYNONYMS, target / SYNONYMS)
    # A preview never changes, so both may share it. Derived files are changed in place.
    for part, copy in ((DERIVED, _copy), (TRAINED, _copy), (PREVIEWS, _share)):
        done = 0
        for folder, _, names in os.walk(source / part, onerror=_unless_missing):
            progress(Progress(f"Copying {part}", done))
            (copied := target / os.path.relpath(folder, source)).mkdir()
            for name in names:
                if not name.endswith((".lock", ".partial")):
                    copy(os.path.join(folder, name), os.path.join(copied, name))
            done += len(names)


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _share(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        _copy(source, target)


def _copy(source: str | Path, target: str | Path) -> None:
    shutil.copyfile(source, target)
    _sync(target)


def _sync(path: str | Path) -> None:
    with open(path, "r+b") as file:
        os.fsync(file.fileno())
