"""Files beside a picture that describe it: XMP, Google Takeout's JSON, and captions in plain text."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

from intently.core.items import Item
from intently.sources import storage
from intently.sources.sidecar_text import SUFFIXES, read_sidecars
from intently.sources.source import Notes

_NOTE = "sidecars "
# Takeout cuts its long suffix short anywhere, and numbers a namesake after the suffix, not before.
_TAKEOUT = re.compile(r"(.+?)(\.\w{3,4})(?:\.(?:s|su|sup[a-z-]*)?)?(\(\d+\))?\.json")


def is_sidecar(path: str) -> bool:
    """Whether its name alone says so. JSON and text are sidecars only beside their picture."""
    return path[-4:].lower() == ".xmp"


def with_sidecars(
    items: Iterable[Item], files: Iterable[str] | None, warnings: list[str], notes: Notes | None = None
) -> Iterator[Item]:
    """`files` are the sidecars that a walk met, or None if there was no walk."""
    if files is None:
        for item in items:
            yield from _described([item], _listed(_folder(item.location)), {}, warnings)[0]
        return
    met: dict[str, list[str]] = {}
    for file in files:
        met.setdefault(_folder(file), []).append(file)
    noted = dict(notes.items(_NOTE)) if notes else {}
    for folder, group in groupby(items, lambda item: _folder(item.location)):
        neighbours, name = list(group), _NOTE + os.fsencode(folder).hex()
        sidecars = _by_subject([*met.get(folder, ()), *(item.location for item in neighbours)])
        old = noted.pop(name, {})
        pictures, new = _described(neighbours, sidecars, old, warnings)
        if notes and new != old:
            notes.put({name: new})
        yield from pictures
    if notes and noted:  # the rest are gone, or lie outside this walk
        notes.drop(name for name in noted if not _is_there(name.removeprefix(_NOTE)))


def _described(
    items: list[Item], sidecars: dict[str, list[str]], old: dict[str, Any], warnings: list[str]
) -> tuple[list[Item], dict[str, Any]]:
    """The items that are no sidecars, with what theirs say, and what to pass as `old` next time."""
    used, new = set(), {}
    for item in items if sidecars else ():
        name = item.location.lower()
        paths = [*sidecars.get(name, ()), *sidecars.get(os.path.splitext(name)[0], ())]
        if paths and not name.endswith(SUFFIXES):
            used.update(paths)
            said, new[name] = read_sidecars(paths, old.get(name), warnings)
            item.description = item.description.over(said)
            item.description.modified = said.modified or item.description.modified
    return [item for item in items if item.location not in used], new


def _is_there(coded: str) -> bool:
    return storage.is_folder(os.fsdecode(bytes.fromhex(coded))[:-1] or os.sep)


def _folder(path: str) -> str:
    return path[: path.rfind(os.sep) + 1]


def _by_subject(paths: Iterable[str]) -> dict[str, list[str]]:
    """Possible sidecars, by the lower-case path of what they describe, with its suffix or without."""
    found: dict[str, list[str]] = {}
    for path in paths:
        if (name := path.lower()).endswith(SUFFIXES):
            if not name.endswith(".json"):
                found.setdefault(name[:-4], []).append(path)
            elif parts := _TAKEOUT.fullmatch(name):
                found.setdefault(parts[1] + (parts[3] or "") + parts[2], []).append(path)
    return found


def _listed(folder: str) -> dict[str, list[str]]:
    try:
        return _listed_at(folder, os.stat(folder).st_mtime_ns)
    except OSError:
        return {}


@lru_cache(maxsize=4)
def _listed_at(folder: str, _changed: int) -> dict[str, list[str]]:
    """Kept, or adding a folder's files one by one would list it for each."""
    return _by_subject(folder + name for name in sorted(os.listdir(folder)))
