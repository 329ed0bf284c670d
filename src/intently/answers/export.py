"""Writing a query's matches out: as a manifest, as copies of their files, or as vectors."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import unquote, urlsplit

import numpy as np

from intently.answers.order import Order
from intently.answers.questions import Inquiry
from intently.core.arrays import Ints
from intently.core.errors import IntentlyError, PictureError
from intently.core.files import replacing
from intently.core.locations import is_url
from intently.core.query import VECTOR
from intently.core.reports import ExportReport, OnProgress, Progress, Skipped
from intently.core.results import Hit
from intently.imaging.prepare import picture_id
from intently.ranking.method import Method
from intently.retrieval.copies import NO_COPY, first_copies
from intently.retrieval.hits import hits_of
from intently.retrieval.snapshot import Snapshot
from intently.sources.fetch import fetch
from intently.sources.table import plain_name

_TABLES = (".csv", ".tsv", ".jsonl")
_FORMULA = re.compile(r"[=+\-@\t\r](?![\d.,]*$)")
_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.')
_STEM_CHARS = 50


def export(
    inquiry: Inquiry[Snapshot], method: Method, target: Path, copies: bool, progress: OnProgress
) -> ExportReport:
    """The target's suffix chooses the form. Nothing that exists is written over."""
    search, suffix = inquiry.search, target.suffix.lower()
    report = ExportReport(str(target))
    try:
        _check(target)
        order = Order(search, inquiry.pool, method(inquiry.query, inquiry.pool))
        chosen, ranking = order.first(order.matches)
        kept = (
            np.arange(len(chosen))
            if copies
            else np.flatnonzero(first_copies(search.snapshot, chosen, 0) == NO_COPY)
        )
        report.copies, hits = len(chosen) - len(kept), hits_of(search, chosen[kept], ranking[kept])
        if suffix in _TABLES:
            with replacing(target) as file:
                report.exported = _write_table(file, suffix, [(hit, hit.location) for hit in hits])
        elif suffix == ".npz":
            with replacing(target) as file:
                _write_vectors(file, hits, search.snapshot, chosen[kept], report)
        else:
            target.mkdir(exist_ok=True)
            copied = list(_copy(hits, target, report, progress))
            with replacing(target / "manifest.csv") as file:
                report.exported = _write_table(file, ".csv", copied)
    except OSError as error:
        raise IntentlyError(f"cannot write {target}: {error.strerror or error}") from error
    return report


def _check(target: Path) -> None:
    is_file = target.suffix.lower() in (*_TABLES, ".npz")
    if os.path.lexists(target) and (is_file or not target.is_dir() or any(target.iterdir())):
        raise IntentlyError(f"{target} exists; choose a new name, or an empty folder")
    if target.suffix[1:].isalpha() and not is_file and not target.is_dir():
        raise IntentlyError(f"cannot export as {target.suffix}; use .csv, .tsv, .jsonl, .npz or a folder")
    if not target.parent.is_dir():
        raise IntentlyError(f"cannot write {target}: there is no folder {target.parent}")


def _write_table(file: BinaryIO, suffix: str, hits: list[tuple[Hit, str]]) -> int:
    rows = [_row(*each) for each in hits]
    if suffix == ".jsonl":
        file.writelines(json.dumps(row).encode() + b"\n" for row in rows)
        return len(rows)
    # The mark tells spreadsheets that this is UTF-8.
    text = io.TextIOWrapper(file, "utf-8-sig", errors="backslashreplace", newline="")
    columns = list(dict.fromkeys(["path", *(column for row in rows for column in row)]))
    cells = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    csv.writer(text, "excel-tab" if suffix == ".tsv" else "excel").writerows(map(_inert, cells))
    text.detach()
    return len(rows)


def _row(hit: Hit, path: str) -> dict[str, str]:
    """Its own `path` gives way to one that leads to the picture from anywhere."""
    return {"path": path} | {
        column: cell for column, cell in hit.fields.items() if plain_name(column) != "path"
    }


def _inert(cells: Iterable[str]) -> list[str]:
    """A spreadsheet would run a cell that starts like a formula."""
    return [f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells]


def _write_vectors(
    file: BinaryIO, hits: list[Hit], snapshot: Snapshot, chosen: Ints, report: ExportReport
) -> None:
    pictures = snapshot.candidates.pictures[chosen].tolist()
    ids = snapshot.store.catalogue.picture_ids(pictures)
    candidates = dict(zip(map(ids.get, pictures), chosen.tolist(), strict=True))
    read = [hit for hit in hits if hit.id in candidates]
    report.exported = len(read)
    report.skipped = [Skipped(hit.location, "not read yet") for hit in hits if hit.id not in candidates]
    np.savez(
        file,
        vectors=snapshot.features(VECTOR, np.array([candidates[hit.id] for hit in read], int)),
        ids=np.array([hit.id for hit in read], str),
        keys=np.array([hit.key or "" for hit in read], str),
        locations=np.array([hit.location for hit in read], str),
    )


def _copy(
    hits: list[Hit], folder: Path, report: ExportReport, progress: OnProgress
) -> Iterator[tuple[Hit, str]]:
    """Copy each original under its own name, with a number if that is taken."""
    taken: dict[str, int] = {"manifest.csv": 1}
    for done, hit in enumerate(hits):
        progress(Progress("Copying", done, len(hits)))
        try:
            data = fetch(hit.location)
            if hit.preview and picture_id(data) != hit.id:
                raise PictureError("it has changed since it was indexed")
        except PictureError as error:
            report.skipped.append(Skipped(hit.location, str(error)))
            continue
        wanted = name = _file_name(hit.location)
        while name.casefold() in taken:
            taken[wanted.casefold()] += 1
            name = f"-{taken[wanted.casefold()]}".join(os.path.splitext(wanted))
        taken[name.casefold()] = 1
        with replacing(folder / name) as file:
            file.write(data)
        yield hit, f"./{name}" if _FORMULA.match(name) else name


def _file_name(location: str) -> str:
    name = PurePosixPath(unquote(urlsplit(location).path)).name if is_url(location) else Path(location).name
    stem, suffix = os.path.splitext(_UNSAFE_IN_A_NAME.sub("_", name.encode(errors="replace").decode()))
    return (stem[:_STEM_CHARS] or "picture") + suffix[:10]
