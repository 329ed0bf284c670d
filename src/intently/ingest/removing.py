"""Taking sources, files and pictures out of an index. None of them has to exist any more."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from intently.core.batches import batches
from intently.core.errors import SourceError
from intently.core.locations import is_within, location_of
from intently.ingest.scans.forgetting import forget_last_scan, forget_places
from intently.sources.files import file_item
from intently.sources.folder import Folder
from intently.sources.kinds import restored
from intently.sources.plan import catalogues_of
from intently.store.catalogue.scrubbing import ScrubbingError, scrub
from intently.store.catalogue.targets import holder, places_under
from intently.store.catalogue.writer import Writer
from intently.store.folder import CATALOGUE
from intently.store.store import Store

_IS_OWED = "owes scrubbing"
_CHEAP_BYTES = 32 << 20


def remove(store: Store, targets: Sequence[str | Path], quick: bool = False) -> int:
    """Remove all the targets or, if one is unknown, none. Return the number of places that it touched."""
    with store.writing() as writer:
        finish_scrubbing(store, writer)
        with writer.db.transaction():
            rows = {row for target in targets for row in _places(writer, target)}
            forget_places(writer, rows)
            writer.drop_places(rows)
            for target in targets:
                rows |= _forget_sources(writer, location_of(target))
            writer.drop_orphans()
            writer.set(_IS_OWED, not quick or writer.setting(_IS_OWED))
        _scrub(store, writer, rewrites=not quick)
    return len(rows)


def finish_scrubbing(store: Store, writer: Writer, has_lost: bool = False) -> None:
    """Do what a stopped `remove` still owes, or as much for what an `add` has lost as is cheap."""
    if (is_owed := writer.setting(_IS_OWED)) or has_lost:
        is_cheap = (store.folder / CATALOGUE).stat().st_size <= _CHEAP_BYTES
        with suppress(ScrubbingError):
            _scrub(store, writer, is_owed or is_cheap, patience=1)


def _scrub(store: Store, writer: Writer, rewrites: bool, patience: float | None = None) -> None:
    store.publish(writer)
    scrub(store.folder / CATALOGUE, rewrites, patience)
    if rewrites:
        writer.set(_IS_OWED, False)


def _places(writer: Writer, target: str | Path) -> list[int]:
    if "\0" in str(target):
        raise SourceError("a path cannot hold a NUL character")
    if picture := isinstance(target, str) and writer.find_picture(target):
        return writer.places_of_picture(picture)
    location = location_of(target)
    sources = [restored(*source) for source in writer.sources()]
    inside = any(map(holder(str(target)), (source.location for source in sources)))
    rows = places_under(writer, target)
    catalogues = [catalogue for source in sources for catalogue in catalogues_of(source)]
    if not str(target) or not (rows or inside or location in catalogues):
        raise SourceError(f"{target or repr(target)} is not a source, file, URL or picture id in this index")
    return rows


def _forget_sources(writer: Writer, location: str) -> set[int]:
    """Drop the sources and joins at or below a location. Return the places that lost a joined row."""
    bared, holds = set[int](), holder(location)
    for source in (restored(*source) for source in writer.sources()):
        if holds(source.location):
            writer.drop_source(source.location)
        elif isinstance(source, Folder) and source.joins:
            joins = (join for join in source.joins if join.catalogue != location)
            kept = replace(
                source, joins=tuple(join for join in joins if not is_within(join.folder, location))
            )
            writer.put_source(kept.kind, kept.location, kept.settings())
            if kept != source:  # the same join may be made again, and must then be scanned
                forget_last_scan(writer, source.location)
            for batch in batches(writer.places_of_source(source.location) if kept != source else ()):
                for place in writer.places(batch).values():
                    if place.description.catalogue == location:
                        writer.describe(place.row, file_item(place.location, source.location).description)
                        bared.add(place.row)
    return bared
