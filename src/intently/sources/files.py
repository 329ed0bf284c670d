"""Files on disk: finding them, stamping them, and the words in their paths."""

import os
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from pathlib import PurePath

from intently.core.items import Description, Item
from intently.core.locations import is_within

_LITTER = {"@eaDir", "#recycle", "$RECYCLE.BIN", "__MACOSX", "System Volume Information"}
_LITTER |= {"Thumbs.db", "desktop.ini"}
_MARKS_OF_AN_INDEX = {"catalogue.db", "previews"}


def is_passed_over(name: str) -> bool:
    return name.startswith(".") or name in _LITTER


def walk_reaches(root: str, location: str) -> bool:
    """Whether a walk from `root` comes to `location`."""
    return is_within(location, root) and not any(
        map(is_passed_over, PurePath(location).relative_to(root).parts)
    )


def walk(top: str, unseen: dict[str, str]) -> Iterator[str]:
    """Yield the files at or below `top` in order, and note the folders that cannot be listed in `unseen`."""
    if os.path.exists(top) and not os.path.isdir(top):
        yield top
        return
    waiting, covered = [top], [top]
    while waiting:
        folder, subfolders = waiting.pop(), []
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing if not is_passed_over(entry.name)}
        except OSError as error:
            unseen[folder] = f"cannot be read ({error.strerror})"
            continue
        if not entries and (folder == top or os.path.islink(folder)):
            unseen[folder] = "is empty, perhaps because its disk is unplugged"
        if entries.keys() >= _MARKS_OF_AN_INDEX:
            continue
        for _, entry in sorted(entries.items()):
            if not entry.is_symlink():
                if entry.is_dir():
                    subfolders.append(entry.path)
                else:
                    yield entry.path
            elif os.path.isdir(entry.path):
                # A link to somewhere already covered, or above it, would repeat files or never end.
                target = os.path.realpath(entry.path)
                if not any(is_within(target, known) or is_within(known, target) for known in covered):
                    covered.append(target)
                    subfolders.append(entry.path)
            else:
                if not os.path.exists(entry.path):
                    unseen[entry.path] = "is a link that leads nowhere"
                yield entry.path
        waiting += reversed(subfolders)


def file_item(path: str, root: str) -> Item:
    """A file's place, described by its name and by the names of its folders below `root`."""
    folder, name = os.path.split(path)
    description = Description(texts={"name": [os.path.splitext(name)[0]]})
    if folders := _folder_names(folder, root):
        description.texts["title"] = [folders]
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return Item(path, "absent", description)
    description.modified = _day(status.st_mtime)
    # The change time also shows a file that was replaced by one of the same size and date.
    return Item(path, f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}", description)


@lru_cache(maxsize=256)
def _folder_names(folder: str, root: str) -> str:
    return folder[len(root) :].strip(os.sep).replace(os.sep, " / ") if is_within(folder, root) else ""


def _day(timestamp: float) -> str | None:
    try:
        return date.fromtimestamp(timestamp).isoformat()
    except (OSError, OverflowError, ValueError):
        return None
