"""Pictures that a scan has downloaded, kept until they are read, so that a site is asked for each once."""

import tempfile
import threading
from contextlib import suppress
from typing import IO

_MOST_BYTES = 1 << 30


class Spool:
    """One nameless temporary file, which no kill leaves behind. What does not fit is not kept."""

    def __init__(self) -> None:
        self._lock, self._end = threading.Lock(), 0
        self._file: IO[bytes] | None = None
        self._spans: dict[str, tuple[int, int]] = {}

    def has_room(self) -> bool:
        return self._end < _MOST_BYTES

    def put(self, name: str, data: bytes) -> None:
        with self._lock, suppress(OSError):  # a full disk costs only a second download
            if self.has_room():
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                self._file.seek(self._end)
                if self._file.write(data) == len(data):
                    self._spans[name] = self._end, len(data)
                    self._end += len(data)

    def take(self, name: str) -> bytes | None:
        with self._lock:
            if not self._file or name not in self._spans:
                return None
            start, size = self._spans.pop(name)
            self._file.seek(start)
            data = self._file.read(size)
            if not self._spans:
                self._file.close()
                self._file, self._end = None, 0
            return data


spool = Spool()
