"""Seekable views of a part of a file, and of compressed data."""

import io
import threading
import zlib
from bisect import bisect_right
from typing import Any, NamedTuple

GZIP, DEFLATE = 31, -15  # as zlib names them
MARK_BYTES = 1 << 20

_BLOCK = 1 << 16
_MARKING = threading.Lock()


class View(io.RawIOBase):
    position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.position

    def readinto(self, buffer: Any) -> int:
        data = self.take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def take(self, most: int) -> bytes:
        raise NotImplementedError

    def go_to(self, position: int) -> None:
        self.position = position


class Window(View):
    def __init__(self, file: io.BufferedReader, offset: int, size: int) -> None:
        self._file, self._offset, self._size = file, offset, size

    def take(self, most: int) -> bytes:
        self._file.seek(self._offset + self.position)
        data = self._file.read(max(0, min(most, self._size - self.position)))
        self.position += len(data)
        return data


class Mark(NamedTuple):
    """A point from which inflating can go on."""

    position: int
    packed_position: int
    inflater: Any


class Inflated(View):
    """The data from one gzip member on. It leaves `marks`, by which later readers go straight to a position.

    Python's `gzip` would start again for each step back, and does not say where its members start.
    """

    def __init__(self, packed: View, wrapping: int, marks: list[Mark] | None = None) -> None:
        self._packed, self._wrapping, self._marks = packed, wrapping, marks
        self._inflater, self._waiting = zlib.decompressobj(wrapping), b""
        self.member = (packed.position, 0)  # where the one in hand starts, packed and inflated

    def take(self, most: int) -> bytes:
        """Never from two members at once."""
        while True:
            self._waiting = self._waiting or self._packed.take(_BLOCK)
            if self._inflater.eof:
                if not self._waiting or self._wrapping == DEFLATE:
                    return b""
                if not (rest := self._waiting.lstrip(b"\0")):  # padding
                    self._waiting = b""
                    continue
                self._inflater, self._waiting = zlib.decompressobj(self._wrapping), rest
                self.member = (self._packed.position - len(rest), self.position)
            is_last, data = not self._waiting, self._inflater.decompress(self._waiting, most)
            self._waiting = (
                self._inflater.unused_data if self._inflater.eof else self._inflater.unconsumed_tail
            )
            if data:
                self.position += len(data)
                self._mark()
                return data
            if is_last and not self._inflater.eof:
                raise EOFError

    def go_to(self, position: int) -> None:
        """Only forward."""
        if self._marks and (passed := bisect_right(self._marks, position, key=lambda mark: mark.position)):
            mark = self._marks[passed - 1]
            self.position, self._inflater, self._waiting = mark.position, mark.inflater.copy(), b""
            self._packed.go_to(mark.packed_position)
        while self.position < position:
            if not self.take(min(_BLOCK, position - self.position)):
                raise EOFError

    def _mark(self) -> None:
        if self._marks is None or self._inflater.eof:
            return
        with _MARKING:  # a mark takes 40 KB, so they thin out in a huge file
            last = self._marks[-1].position if self._marks else 0
            if self.position >= last + max(MARK_BYTES, last >> 9):
                packed_position = self._packed.position - len(self._waiting)
                self._marks.append(Mark(self.position, packed_position, self._inflater.copy()))
