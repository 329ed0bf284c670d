"""Hits as files: tables, originals, and a zip of both."""

import csv
import io
import json
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from intently.core.errors import PictureError
from intently.core.locations import is_url, names_a_picture_file
from intently.core.reports import Skipped
from intently.core.results import Hit
from intently.imaging.prepare import picture_id
from intently.sources.fetch import fetch
from intently.sources.tables.table import plain_name

MANIFEST = "manifest.csv"

_SKIPPED = "skipped.txt"
_FORMULA = re.compile(r"[=+\-@\t\r](?![\d.,]*$)")
_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.')
_STEM_CHARS = 50


def table_of(suffix: str, hits: Sequence[Hit], paths: Sequence[str] | None = None) -> bytes:
    """A manifest that leads to the hits' locations, or to `paths`. Hits that have neither get their ids."""
    return table_bytes(suffix, list(map(_row, hits, paths or [hit.location for hit in hits])))


def table_bytes(suffix: str, rows: Sequence[dict[str, str]]) -> bytes:
    if suffix == ".jsonl":
        return b"".join(json.dumps(row).encode() + b"\n" for row in rows)
    columns, text = list(dict.fromkeys(column for row in rows for column in row)) or ["path"], io.StringIO()
    cells = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    csv.writer(text, "excel-tab" if suffix == ".tsv" else "excel").writerows(map(inert, cells))
    # The mark tells spreadsheets that this is UTF-8.
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _row(hit: Hit, path: str) -> dict[str, str]:
    """Its own `path` gives way to one that leads to the picture from anywhere."""
    first = {"path": f"./{path}" if _FORMULA.match(path) else path} if path else {"picture_id": hit.id}
    return first | {column: cell for column, cell in hit.fields.items() if plain_name(column) != "path"}


def inert(cells: Iterable[str]) -> list[str]:
    """A spreadsheet would run a cell that starts like a formula."""
    return [f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells]


def as_written(cell: str) -> str:
    """A cell without the mark that kept it from being run."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def original_of(hit: Hit) -> bytes:
    """Whatever else now lies at its location is refused, so that nothing but what was indexed gets out."""
    data = fetch(hit.places[0].origin or hit.location or hit.preview or "")
    if hit.location and hit.preview and picture_id(data) != hit.id:
        raise PictureError("it has changed since it was indexed")
    return data


def named_files(hits: Iterable[Hit], skipped: list[Skipped]) -> Iterator[tuple[Hit, str, bytes]]:
    """Each original under its own name, with a number if that is taken. Without a location, the preview."""
    taken = {MANIFEST: 1, _SKIPPED: 1}
    for hit in hits:
        try:
            data = original_of(hit)
        except PictureError as error:
            skipped.append(Skipped(hit.location or hit.id, str(error)))
            continue
        wanted = name = file_name(hit.location or f"{hit.id[:16]}.jpg")
        if hit.places[0].origin and not names_a_picture_file(name):  # as for one that is inside a page
            from intently.imaging.decode import HEAD_BYTES, format_of  # slow to load

            wanted = name = f"{name}.{format_of(data[:HEAD_BYTES]).lower()}"
        while name.casefold() in taken:
            taken[wanted.casefold()] += 1
            name = f"-{taken[wanted.casefold()]}".join(os.path.splitext(wanted))
        taken[name.casefold()] = 1
        yield hit, name, data


def file_name(location: str) -> str:
    name = PurePosixPath(unquote(urlsplit(location).path)).name if is_url(location) else Path(location).name
    stem, suffix = os.path.splitext(_UNSAFE_IN_A_NAME.sub("_", name.encode(errors="replace").decode()))
    return (stem[:_STEM_CHARS] or "picture") + suffix[:10]


def zip_of(hits: Iterable[Hit], skipped: list[Skipped]) -> Iterator[bytes]:
    """The files with their manifest, one at a time. Pictures are compressed already."""
    written, zipped = _Stream(), list[tuple[Hit, str]]()
    with zipfile.ZipFile(written, "w") as archive:
        for hit, name, data in named_files(hits, skipped):
            archive.writestr(name, data)
            zipped.append((hit, name))
            yield written.take()
        archive.writestr(MANIFEST, table_of(".csv", [hit for hit, _ in zipped], [name for _, name in zipped]))
        if skipped:
            lines = "".join(f"{each.location}: {each.reason}\n" for each in skipped)
            archive.writestr(_SKIPPED, lines.encode(errors="replace"))
    yield written.take()


class _Stream(io.RawIOBase):
    """It cannot seek, so that a zip is written straight through."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)
