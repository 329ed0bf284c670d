"""Adding sources: scan them all, so that their words are searchable at once, and then read the pictures."""

from collections.abc import Sequence
from pathlib import Path

from intently.core.errors import PictureError, SourceError
from intently.core.locations import is_remote, is_url, location_of
from intently.core.options import Options
from intently.core.reports import AddReport, OnProgress
from intently.ingest.cluster.address import check_address
from intently.ingest.passes.ocr import check_ocr, read_words
from intently.ingest.passes.previews import restore_previews
from intently.ingest.removing import finish_scrubbing
from intently.ingest.scans.absences import staying
from intently.ingest.scans.relocating import relocate
from intently.ingest.scans.scanning import scan_source
from intently.sources import s3, storage
from intently.sources.kinds import restored
from intently.sources.plan import checked_locations, plan, plan_refresh
from intently.sources.source import Source
from intently.store.catalogue.writer import Writer
from intently.store.model import Model
from intently.store.store import Store


def add(
    store: Store,
    paths: Sequence[str | Path],
    options: Options,
    ocr: bool | None,
    model: Model,
    progress: OnProgress,
    crawls: bool = True,
    reads: bool = True,
    ray: str | None = None,
) -> AddReport:
    """Index what is new or changed at the paths or, with none, in every source.

    The model is loaded only if something has to be read.
    """
    report = AddReport()
    check_ocr(ocr)
    if ray is not None:
        check_address(ray)
    with store.writing() as writer, s3.afresh():
        model = model.now()
        for path in paths:
            if "\0" not in str(path):
                _require_present(writer, location_of(path))
        report.moves = relocate(writer, checked_locations(paths))
        tasks = plan(paths, options, _sources(writer)) if paths else []
        if model.was_asked_for:
            model.record(writer)
        due = [location for task in tasks for location in scan_source(store, writer, task, report, progress)]
        if not paths:
            due = _refresh(store, writer, options, crawls, report, progress)
        if not reads:
            return report
        if due:
            _read(store, writer, model, list(dict.fromkeys(due)), ray, report, progress)
        # Only now, because a picture that lost its place may have turned up at another.
        with writer.db.transaction():
            writer.drop_orphans()
        restore_previews(store.previews, writer, report, progress)
        if report.embedded:
            store.publish(writer)
            model.encoder().vocabulary(build=True)
        read_words(store, writer, ocr, report, progress)
        finish_scrubbing(store, writer, has_lost=bool(report.updated or report.removed))
    report.skipped.sort(key=lambda skipped: skipped.location)
    return report


def _read(
    store: Store,
    writer: Writer,
    model: Model,
    locations: list[str],
    ray: str | None,
    report: AddReport,
    progress: OnProgress,
) -> None:
    from intently.ingest.embedding import embed, embed_on_cluster

    model.record(writer)
    if ray is not None:
        store.publish(writer)
        locations = embed_on_cluster(store, writer, model.encoder(), ray, locations, report, progress)
    if locations:
        embed(store, writer, model.encoder(), locations, report, progress)


def _refresh(
    store: Store, writer: Writer, options: Options, crawls: bool, report: AddReport, progress: OnProgress
) -> list[str]:
    """Scan each source by itself, so that no table is joined to a folder, and no failure stops the others."""
    due, sources = [], _sources(writer)
    for source in sources:
        if crawls or not (source.kind == "crawl" or is_remote(source.location)):
            try:
                _require_present(writer, source.location)
                for task in plan_refresh(source, options, sources):
                    due += scan_source(store, writer, task, report, progress)
            except (SourceError, PictureError, OSError) as error:
                named = "" if source.location in str(error) else f"{source.location}: "
                count = writer.place_count(writer.has_source(source.location))
                kept = (
                    staying(count, source.location) if count and "intently remove" not in str(error) else ""
                )
                report.warnings.append(f"{named}{error}{kept}")
    return due


def _require_present(writer: Writer, location: str) -> None:
    """A known source that is out of reach is an error that says what stays."""
    if not is_url(location) and (row := writer.has_source(location)):
        try:
            storage.require(location)
        except OSError as error:
            kept = staying(writer.place_count(row), location)
            raise SourceError(f"cannot read {location}: {error.strerror}{kept}") from error


def _sources(writer: Writer) -> list[Source]:
    return [restored(*source) for source in writer.sources()]
