"""The files that hold records, and where in them a record lies."""

import io
import os
import re
import stat
import struct
import zipfile
import zlib
from functools import lru_cache
from typing import NamedTuple

from intently.core.locations import is_object
from intently.sources import storage
from intently.sources.compression import GZIP_MAGIC
from intently.sources.web.warc.streams import (
    DEFLATE,
    GZIP,
    MARK_BYTES,
    Inflated,
    Mark,
    View,
    Window,
)

_RECORDS = re.compile(rb"\s*(WARC/\d|filedesc://)")
_NAMED = re.compile(r"\.(w?arc(\.gz)?(\.open)?|wacz)$", re.IGNORECASE)
_ZIP_MAGIC = b"PK\x03\x04"
_ZIP_HEADER = struct.Struct("<26x2H")


class Part(NamedTuple):
    """A whole WARC or ARC file, or one inside a WACZ."""

    offset: int
    size: int
    is_deflated: int


class Address(NamedTuple):
    """A record lies `skip` inflated bytes after the gzip member, or else the plain byte, at `start`."""

    start: int
    skip: int
    is_gzip: int


def is_archive(path: str) -> bool:
    """By content. One that is cut short or cannot be read goes by its name, so that it gets its reason.

    So does an object, since each look at one is a request.
    """
    if is_object(path):
        return is_named_so(path) and storage.is_file(path)
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return False
        with open(path, "rb") as file:
            head = file.read(1024)
            if head.startswith(_ZIP_MAGIC):
                return bool(parts_of(file))
        head = zlib.decompressobj(GZIP).decompress(head, 64) if head.startswith(GZIP_MAGIC) else head
        return bool(_RECORDS.match(head)) if head else is_named_so(path)
    except (OSError, ValueError, NotImplementedError, struct.error, zlib.error, zipfile.BadZipFile):
        return is_named_so(path)


def is_named_so(path: str) -> bool:
    return bool(_NAMED.search(path))


def parts_of(file: io.BufferedReader) -> list[Part]:
    file.seek(0)
    if file.read(4) != _ZIP_MAGIC:
        return [Part(0, storage.size_of(file.name), 0)]
    parts, free, size = [], 0, storage.size_of(file.name)
    for member in sorted(zipfile.ZipFile(file).infolist(), key=lambda member: member.header_offset):
        if is_named_so(member.filename) and not os.path.basename(member.filename).startswith("."):
            if not free <= member.header_offset < size:  # members that overlap would be read again and again
                raise zipfile.BadZipFile
            free = member.header_offset + member.compress_size
            file.seek(member.header_offset)
            header = _ZIP_HEADER.size + sum(_ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size)))
            parts.append(
                Part(member.header_offset + header, member.compress_size, int(bool(member.compress_type)))
            )
    return parts


def first_address(file: io.BufferedReader, part: Part) -> Address:
    return Address(0, 0, int(view_of(file, part, Address(0, 0, 0)).take(2) == GZIP_MAGIC))


def view_of(file: io.BufferedReader, part: Part, address: Address) -> View:
    """The records from this address on."""
    version = (file.name, storage.stamp_of(file.name), part)
    view: View = Window(file, part.offset, part.size)
    if part.is_deflated:
        view = Inflated(view, DEFLATE, _marks(version) if address.start >= MARK_BYTES else None)
    view.go_to(address.start)
    if address.is_gzip:
        view = Inflated(view, GZIP, _marks((version, address.start)) if address.skip >= MARK_BYTES else None)
        view.go_to(address.skip)
    return view


def address_in(view: View, position: int, first: Address) -> Address:
    """Of a position in what was last taken from a view that began at the `first` address."""
    if first.is_gzip and isinstance(view, Inflated):
        return Address(view.member[0], position - view.member[1], 1)
    return Address(position, 0, 0)


@lru_cache(maxsize=16)
def _marks(stream: object) -> list[Mark]:
    return []
