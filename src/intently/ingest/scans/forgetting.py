"""Taking what is said of removed places out of their sources' notes. The next scan reads that again.

The rest of a crawl's and an archive's notes must stay, since they stand in for one that is out of reach.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from intently.core.batches import batches
from intently.sources.source import Notes
from intently.store.catalogue.notes import StoredNotes
from intently.store.catalogue.writer import Writer


def forget_places(writer: Writer, rows: Iterable[int]) -> None:
    addresses = defaultdict[str, set[str]](set)
    for batch in batches(rows):
        for place in writer.places(batch).values():
            addresses[place.source] |= {place.location, place.origin or place.location}
    for kind, source, _ in writer.sources():
        if own := addresses.get(source):
            _BY_KIND.get(kind, _drop_all)(StoredNotes(writer.db, writer.has_source(source)), own)
            forget_last_scan(writer, source)


def forget_last_scan(writer: Writer, source: str) -> None:
    """Its report names files and cells."""
    if last := writer.last_scan(source):
        writer.put_last_scan(writer.has_source(source), {"mounts": last.get("mounts", [])})


def forget_sidecars(notes: Notes, locations: Collection[str]) -> None:
    lowered = {location.lower() for location in locations}
    for folder in {location[: location.rfind(os.sep) + 1] for location in locations}:
        if said := notes.get(name := f"sidecars {os.fsencode(folder).hex()}"):
            kept = {file: text for file, text in said.items() if file not in lowered}
            notes.put({name: kept}) if kept else notes.drop([name])


def _forget_spellings(notes: Notes, locations: Collection[str]) -> None:
    if found := notes.get("spellings"):
        notes.put({"spellings": {spelt: path for spelt, path in found.items() if path not in locations}})


def _forget_crawled(notes: Notes, urls: Collection[str]) -> None:
    notes.drop(f"url {url}" for url in urls)
    for name, document in notes.items("url "):
        if (kept := _without(document, urls)) != document:
            notes.put({name: kept | {"version": "", "round": 0.0}})  # so it is asked for in full


def _forget_archived(notes: Notes, urls: Collection[str]) -> None:
    for name, reading in notes.items("file "):
        prefix, is_changed = reading["prefix"], False
        file = prefix.partition(" ")[0]
        for each, said in notes.items(f"{file} "):
            if (kept := _without(said, urls)) != said:
                notes.put({each: kept})
                is_changed = True
        if is_changed and prefix != (stale := f"{file} stale "):  # which no version of the file has
            for each, captures in notes.items(f"{prefix}captures"):
                notes.put({stale + each.removeprefix(prefix): captures})
                notes.drop([each])
            notes.put({name: reading | {"prefix": stale}})


def _drop_all(notes: Notes, _: Collection[str]) -> None:
    """Those of other kinds only save time."""
    notes.drop([name for name, _ in notes.items()])


def _without(said: Any, urls: Collection[str]) -> Any:
    """Less each link, mention and capture with one of the URLs. A page that this empties loses its title."""
    if isinstance(said, list):
        return [_without(each, urls) for each in said if not _has(each, urls)]
    if not isinstance(said, dict):
        return said
    kept = {name: _without(each, urls) for name, each in said.items()}
    is_emptied = said.get("mentions") and all(each["furniture"] for each in kept["mentions"])
    return kept | {"title": ""} if is_emptied and kept != said else kept


def _has(entry: Any, urls: Collection[str]) -> bool:
    values = (
        entry.get("urls", ()) if isinstance(entry, dict) else entry if isinstance(entry, list) else [entry]
    )
    return any(isinstance(each, str) and each in urls for each in values)


_BY_KIND = {
    "folder": forget_sidecars,
    "manifest": _forget_spellings,
    "crawl": _forget_crawled,
    "archive": _forget_archived,
}
