"""What sidecars say. Parsing is slow, so the answers are kept with the sidecars' stamps."""

import json
import re
from datetime import UTC, datetime
from typing import Any

from intently.core.dates import period_of
from intently.core.items import Description
from intently.imaging.metadata.captions import Said, described
from intently.imaging.metadata.xmp import MAX_XMP_BYTES, read_xmp
from intently.sources import storage

SUFFIXES = (".xmp", ".json", ".txt")  # the most trusted first

_LETTERS = re.compile(r"[^\W\d_]{2}")


def read_sidecars(paths: list[str], kept: Any, warnings: list[str]) -> tuple[Description, Any]:
    """What one picture's sidecars say, and what to pass as `kept` next time."""
    stamps = list(map(storage.stamp_of, paths))
    if kept and kept[0] == stamps:
        _, texts, fields, date, day = kept
        return Description(texts, fields, date=date and tuple(date), modified=day), kept
    problems: list[str] = []
    sources = [
        _read(path, problems) for path in sorted(paths, key=lambda path: SUFFIXES.index(_suffix(path)))
    ]
    warnings += [problem for problem in problems if problem not in warnings[-len(SUFFIXES) :]]
    # Such a day is surer than the file's, but less so than the camera's, which is not known yet.
    days = [period_of(text[:40]) for source in sources for text in source.pop("digitised", ())[:1]]
    said = described(sources)
    said.modified = next((day[0] for day in days if day), None)
    return said, None if problems else [stamps, said.texts, said.fields, said.date, said.modified]


def _suffix(path: str) -> str:
    return path[path.rfind(".") :].lower()


def _read(path: str, problems: list[str]) -> Said:
    try:
        if not storage.is_file(path):  # reading a pipe might never end
            raise ValueError("not a regular file")
        if storage.size_of(path) > MAX_XMP_BYTES:
            raise ValueError(f"larger than the limit of {MAX_XMP_BYTES >> 20} MiB")
        with storage.opened(path) as file:
            return {".xmp": read_xmp, ".json": _takeout, ".txt": _plain}[_suffix(path)](file.read())
    except (OSError, ValueError, RecursionError) as error:
        cause = (
            "not UTF-8 or UTF-16" if isinstance(error, UnicodeError) else getattr(error, "strerror", error)
        )
        problems.append(f"the sidecar {path} cannot be read ({cause})")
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
    return {"caption": [text]} if _LETTERS.search(text) else {}  # numbers alone are a detector's boxes
