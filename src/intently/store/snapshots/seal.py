"""The file that makes a copy of an index a snapshot."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from intently.core.errors import DamagedError
from intently.store.folder import ANEW, PREVIEWS, SEAL


class Seal(NamedTuple):
    id: str
    family: str  # the same for all snapshots of one index
    time: str
    digests: Mapping[
        str, str
    ] = {}  # by file; the catalogue has the previews', and the first release kept none

    @classmethod
    def of(cls, folder: Path) -> Self:
        try:
            said = json.loads((folder / SEAL).read_bytes())
            seal = cls(said["id"], said["family"], said["time"], dict(said.get("digests", {})))
            if re.fullmatch("[0-9a-f]+ [0-9a-f]+", f"{seal.id} {seal.family}"):  # they name folders
                return seal
        except (OSError, ValueError, KeyError, TypeError):
            pass
        raise DamagedError(f"cannot read {folder / SEAL}", ANEW)

    def write(self, folder: Path) -> None:
        parts = (part for part in folder.iterdir() if part.name != PREVIEWS)
        files = sorted(path for part in parts for path in (part, *part.rglob("*")) if path.is_file())
        digests = {path.relative_to(folder).as_posix(): _digest(path) for path in files}
        (folder / SEAL).write_text(json.dumps(self._asdict() | {"digests": digests}, indent=2) + "\n")

    def changed_in(self, folder: Path) -> list[str]:
        return [name for name, digest in self.digests.items() if _digest(folder / name) != digest]


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:  # nobody holds a lock on a snapshot's databases
        return hashlib.file_digest(file, "sha256").hexdigest()
