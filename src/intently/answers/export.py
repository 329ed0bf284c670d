"""Writing a query's matches out: as a manifest, as copies of their files, or as vectors."""

import os
from pathlib import Path
from typing import BinaryIO

import numpy as np

from intently.answers.files import MANIFEST, named_files, table_of
from intently.answers.intent import Intent, inquiry_of
from intently.answers.order import Order
from intently.answers.questions import Inquiries
from intently.core.arrays import Ints
from intently.core.errors import IntentlyError
from intently.core.files import replacing
from intently.core.locations import location_of
from intently.core.query import VECTOR
from intently.core.reports import ExportReport, OnProgress, Progress, Skipped
from intently.core.results import Hit
from intently.ranking.choosing import method_named
from intently.retrieval.copies import NO_COPY, first_copies
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.hits import hits_of

_TABLES = (".csv", ".tsv", ".jsonl")


def export(
    inquiries: Inquiries,
    to: str | Path,
    query: str | None,
    method_name: str,
    intent: Intent,
    copies: bool,
    progress: OnProgress,
) -> ExportReport:
    """The target's suffix chooses the form. Nothing that holds anything is written over."""
    method, target = method_named(method_name), Path(location_of(to))
    inquiry = inquiry_of(inquiries, method, query, intent)
    search, suffix = inquiry.search, target.suffix.lower()
    report = ExportReport(str(target))
    try:
        _check(target)
        order = Order(search, inquiry.pool, method(inquiry.query, inquiry.pool))
        chosen, ranking = order.all_matches()
        kept = (
            np.arange(len(chosen))
            if copies
            else np.flatnonzero(first_copies(search.snapshot, chosen, 0) == NO_COPY)
        )
        report.copies, hits = len(chosen) - len(kept), hits_of(search, chosen[kept], ranking[kept])
        if suffix in _TABLES:
            with replacing(target) as file:
                file.write(table_of(suffix, hits))
            report.exported = len(hits)
        elif suffix == ".npz":
            with replacing(target) as file:
                _write_vectors(file, hits, search.snapshot, chosen[kept], report)
        else:
            _copy(hits, target, report, progress)
    except OSError as error:
        raise IntentlyError(f"cannot write {target}: {error.strerror or error}") from error
    return report


def _is_empty(target: Path, is_file: bool) -> bool:
    """A table without rows is what a search without matches left, and must not block its correction."""
    if not is_file:
        return target.is_dir() and not any(target.iterdir())
    if (suffix := target.suffix.lower()) not in _TABLES or target.is_symlink() or not target.is_file():
        return False
    return target.stat().st_size == len(empty := table_of(suffix, [])) and target.read_bytes() == empty


def _check(target: Path) -> None:
    is_file = target.suffix.lower() in (*_TABLES, ".npz")
    if os.path.lexists(target) and not _is_empty(target, is_file):
        raise IntentlyError(f"{target} exists; choose a new name, or an empty folder")
    if target.suffix[1:].isalpha() and not is_file and not target.is_dir():
        raise IntentlyError(f"cannot export as {target.suffix}; use .csv, .tsv, .jsonl, .npz or a folder")
    if not target.parent.is_dir():
        raise IntentlyError(f"cannot write {target}: there is no folder {target.parent}")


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


def _copy(hits: list[Hit], folder: Path, report: ExportReport, progress: OnProgress) -> None:
    folder.mkdir(exist_ok=True)
    copied, names = [], []
    for hit, name, data in named_files(hits, report.skipped):
        with replacing(folder / name) as file:
            file.write(data)
        copied.append(hit)
        names.append(name)
        progress(Progress("Copying", len(copied) + len(report.skipped), len(hits)))
    with replacing(folder / MANIFEST) as file:
        file.write(table_of(".csv", copied, names))
    report.exported = len(copied)
