"""The file that makes a copy of an index a snapshot."""

import json
import re
from pathlib import Path
from typing import NamedTuple, Self

from intently.core.errors import StoreError
from intently.store.folder import SEAL


class Seal(NamedTuple):
    id: str
    family: str  # the same for all snapshots of one index
    time: str

    @classmethod
    def of(cls, folder: Path) -> Self:
        try:
            said = json.loads((folder / SEAL).read_bytes())
            seal = cls(*(said[name] for name in cls._fields))
            if re.fullmatch("[0-9a-f]+ [0-9a-f]+", f"{seal.id} {seal.family}"):  # they name folders
                return seal
        except (OSError, ValueError, KeyError, TypeError):
            pass
        raise StoreError(f"cannot read {folder / SEAL}; copy the snapshot again")

    def write(self, folder: Path) -> None:
        (folder / SEAL).write_text(json.dumps(self._asdict(), indent=2) + "\n")
