"""Files beside a picture that describe it: XMP, Google Takeout's JSON, and captions in plain text."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby

from intently.core.dates import period_of
from intently.core.items import Item
from intently.imaging.captions import Said, described
from intently.imaging.xmp import MAX_XMP_BYTES, read_xmp

_SUFFIXES = (".xmp", ".json", ".txt")  # the most trusted first
# Takeout cuts its long suffix short anywhere, and numbers a namesake after the suffix, not before.
_TAKEOUT = re.compile(r"(.+?)(\.\w{3,4})(?:\.(?:s|su|sup[a-z-]*)?)?(\(\d+\))?\.json")
_LETTER = re.compile(r"[^\W\d_]{2}")


def is_sidecar(path: str) -> bool:
    """Whether its name alone says so. JSON and text are sidecars only beside their picture."""
    return path[-4:].lower() == ".xmp"


def with_sidecars(items: Iterable[Item], files: Iterable[str] | None, warnings: list[str]) -> Iterator[Item]:
    """`files` are the sidecars that a walk met, or None if there was no walk."""
    met: dict[str, list[str]] = {}
    for file in files or ():
        met.setdefault(_folder(file), []).append(file)
    for folder, group in groupby(items, lambda item: _folder(item.location)):
        neighbours = list(group)
        if files is None:
            sidecars = _listed(folder)
        else:
            sidecars = _by_subject([*met.get(folder, ()), *(item.location for item in neighbours)])
        used = set()
        for item in neighbours if sidecars else ():
            name = item.location.lower()
            paths = [*sidecars.get(name, ()), *sidecars.get(os.path.splitext(name)[0], ())]
            if paths and not name.endswith(_SUFFIXES):
                used.update(paths)
                _describe(item, paths, warnings)
        yield from (item for item in neighbours if item.location not in used)


def _describe(item: Item, paths: list[str], warnings: list[str]) -> None:
    paths.sort(key=lambda path: _SUFFIXES.index(_suffix(path)))
    sources = [_read(path, warnings) for path in paths]
    # Such a day is surer than the file's, but less so than the camera's, which is not known yet.
    days = [period_of(text[:40]) for source in sources for text in source.pop("digitised", ())[:1]]
    item.description = item.description.over(described(sources))
    item.description.modified = next((day[0] for day in days if day), item.description.modified)


def _folder(path: str) -> str:
    return path[: path.rfind(os.sep) + 1]


def _suffix(path: str) -> str:
    return path[path.rfind(".") :].lower()


def _by_subject(paths: Iterable[str]) -> dict[str, list[str]]:
    """Possible sidecars, by the lower-case path of what they describe, with its suffix or without."""
    found: dict[str, list[str]] = {}
    for path in paths:
        if (name := path.lower()).endswith(_SUFFIXES):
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


def _read(path: str, warnings: list[str]) -> Said:
    try:
        if not os.path.isfile(path):  # reading a pipe might never end
            raise ValueError("not a regular file")
        if os.path.getsize(path) > MAX_XMP_BYTES:
            raise ValueError(f"larger than the limit of {MAX_XMP_BYTES >> 20} MiB")
        with open(path, "rb") as file:
            return {".xmp": read_xmp, ".json": _takeout, ".txt": _plain}[_suffix(path)](file.read())
    except (OSError, ValueError, RecursionError) as error:
        cause = (
            "not UTF-8 or UTF-16" if isinstance(error, UnicodeError) else getattr(error, "strerror", error)
        )
        if (warning := f"the sidecar {path} cannot be read ({cause})") not in warnings[-len(_SUFFIXES) :]:
            warnings.append(warning)
        return {}


def _takeout(data: bytes) -> Said:
    """Its `title` is only the file's name. Other programs' JSON says nothing."""
    match json.loads(data):
        case {"photoTakenTime": {"timestamp": seconds}} as record:
            try:
                return {
                    "caption": [str(record.get("description") or "")],
                    "people": [str(person["name"]) for person in record.get("people", ())],
                    "digitised": [datetime.fromtimestamp(int(seconds), UTC).astimezone().isoformat()],
                }
            except (KeyError, TypeError, OverflowError) as error:
                raise ValueError("not as Google Takeout writes it") from error
    return {}


def _plain(data: bytes) -> Said:
    text = data.decode(json.detect_encoding(data))
    return {"caption": [text]} if _LETTER.search(text) else {}  # numbers alone are a detector's boxes
