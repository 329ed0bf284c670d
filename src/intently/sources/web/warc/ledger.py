"""What was read from each file, kept in the source's notes so that only changed files are read again."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import count
from typing import Any

from intently.core.batches import batches
from intently.core.locations import is_object
from intently.core.reports import Progress, Skipped
from intently.sources import storage
from intently.sources.source import Scan
from intently.sources.web.pages.page import READING, Page
from intently.sources.web.warc.captures import Capture, UnreadableError, captures_of

_FILE = "file "
_BATCH = 200


@dataclass(slots=True)
class Reading:
    """One pass over one version of a file. The names of its notes start with `prefix`."""

    path: str
    prefix: str
    captures: int = 0
    damage: str = ""


class Ledger:
    def __init__(self, scan: Scan) -> None:
        self._scan, self._notes = scan, scan.notes
        self.readings = {kept["path"]: Reading(**kept) for _, kept in self._notes.items(_FILE)}

    def refresh(self, path: str) -> str:
        """Return what is wrong with the file, if anything. If it gives nothing, its last reading stays."""
        earlier = self.readings.get(path)
        try:
            size, time, etag = storage.checked_stamp(path).split(":", 2)
            prefix = f"{_key(path)} {size}:{etag if is_object(path) else time}:{READING} "
            if earlier and earlier.prefix == prefix:
                return earlier.damage
            reading = self._read(path, prefix)
        except OSError as error:
            return f"cannot be read ({error.strerror})"
        if reading.captures or not (earlier and reading.damage):
            self.readings[path] = reading
            self._notes.put({_FILE + _key(path): asdict(reading)})
            self._drop(path, but=prefix)
        return reading.damage

    def forget(self, path: str) -> None:
        del self.readings[path]
        self._notes.drop([_FILE + _key(path)])
        self._drop(path)

    def captures(self) -> Iterator[Capture]:
        for _, reading in sorted(self.readings.items()):
            for _, batch in self._notes.items(f"{reading.prefix}captures"):
                yield from map(Capture._make, batch)

    def page(self, capture: Capture) -> Page:
        return Page.from_json(self._notes.get(capture.where))

    def _read(self, path: str, prefix: str) -> Reading:
        reading, numbers = Reading(path, prefix), count()
        for batch in batches(self._salvaged(reading), _BATCH):
            notes: dict[str, Any] = {}
            captures = []
            for capture, page in batch:
                if page:
                    capture = capture._replace(where=f"{prefix}page {next(numbers)}")
                    notes[capture.where] = page.as_json()
                    if page.is_cut:
                        self._scan.warnings.append(
                            f"{page.url} is over the limits for a page, so only its start was read"
                        )
                captures.append(capture)
            self._notes.put(notes | {f"{prefix}captures {reading.captures:012}": captures})
            reading.captures += len(captures)
            self._scan.progress(Progress(f"Reading {os.path.basename(path)}", reading.captures))
        return reading

    def _salvaged(self, reading: Reading) -> Iterator[tuple[Capture, Page | None]]:
        try:
            for found in captures_of(reading.path):
                if isinstance(found, Skipped):
                    self._scan.skipped.append(found)
                else:
                    yield found
        except UnreadableError as error:
            reading.damage = str(error)

    def _drop(self, path: str, but: str = _FILE) -> None:
        self._notes.drop(
            [name for name, _ in self._notes.items(f"{_key(path)} ") if not name.startswith(but)]
        )


def _key(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
