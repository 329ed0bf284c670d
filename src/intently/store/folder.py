"""Choosing and checking the folder that holds an index."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
import psutil

from intently.core.errors import DamagedError, StoreError
from intently.core.locations import is_within

CATALOGUE = "catalogue.db"
ACTIVITY = "activity.db"
VISITS = "visits.db"  # the log of a snapshot's readers, in a folder of their own
TRAINED = "trained"
SYNONYMS = "synonyms.txt"
PREVIEWS, DERIVED, CACHE = "previews", "derived", "cache"
SEAL = "snapshot.json"  # a folder that has it is a snapshot, and is never written

# What mends a damaged catalogue, and a damaged snapshot.
RESTORE = "restore a snapshot, or add the sources to a new index and copy activity.db and trained/ into it"
ANEW = "copy the snapshot again, or take a new one"

# SQLite's write-ahead log needs shared memory and locks, which these do not give.
_NETWORK_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav", "davfs", "ceph"}
_NETWORK_FILE_SYSTEMS |= {"glusterfs", "lustre", "sshfs", "rclone", "s3fs", "gcsfuse", "gvfsd-fuse"}


def index_folder(path: str | Path | None, create: bool) -> Path:
    """Return the folder of an index that exists or, with `create`, may be made there."""
    folder = chosen_folder(path)
    if not is_sealed(folder):
        require_local(folder)
    try:
        names = set(os.listdir(folder)) if folder.exists() else set()
        if CATALOGUE not in names:
            if not create:
                raise StoreError(f"there is no index in {folder}; start one with: intently add FOLDER")
            if any(not name.startswith(".") for name in names - {SYNONYMS, "lost+found"}):
                raise StoreError(
                    f"{folder} is not an index and is not empty; choose a new folder for the index"
                )
            folder.mkdir(parents=True, exist_ok=True)
        elif PREVIEWS in names and not (folder / CATALOGUE).stat().st_size:  # SQLite would start afresh
            raise DamagedError(f"{folder / CATALOGUE} is empty", ANEW if SEAL in names else RESTORE)
    except OSError as error:
        raise StoreError(f"cannot keep an index in {folder}: {error.strerror}") from error
    return folder


def chosen_folder(path: str | Path | None) -> Path:
    return resolved(path or os.environ.get("INTENTLY_INDEX") or data_folder() / "index")


def data_folder() -> Path:
    return platformdirs.user_data_path("intently")


def resolved(path: str | Path) -> Path:
    return Path(os.path.expanduser(path)).resolve()


def is_sealed(folder: Path) -> bool:
    return os.path.exists(folder / SEAL) and os.path.exists(folder / CATALOGUE)


def require_local(folder: Path) -> None:
    if kind := network_file_system(folder):
        raise StoreError(
            f"{folder} is on a network file system ({kind}), where an index would be damaged; "
            "choose a local folder with --index (the pictures may stay where they are)"
        )


def is_on_full_disk(folder: Path) -> bool:
    """For errors that do not name their cause."""
    with suppress(OSError):
        return psutil.disk_usage(str(folder)).free < 1 << 16
    return False


def mounts() -> dict[str, Any]:
    """By mount point, the file system there."""
    return {each.mountpoint: each for each in psutil.disk_partitions(all=True)}


def network_file_system(folder: Path) -> str | None:
    if folder.drive.startswith("\\\\"):
        return "a Windows share"
    table = mounts()
    if nearest := max((point for point in table if is_within(str(folder), point)), key=len, default=None):
        kind: str = table[nearest].fstype.removeprefix("fuse.")
        if kind in _NETWORK_FILE_SYSTEMS or "remote" in table[nearest].opts.split(","):
            return kind
    return None
