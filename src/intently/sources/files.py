"""Files: finding them, and the words in their paths."""

import os
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from pathlib import PurePath

from intently.core.errors import SourceError
from intently.core.items import Description, Item
from intently.core.locations import is_within
from intently.sources import storage
from intently.sources.ignoring import IGNORE_FILE, Ignoring, Patterns, is_a_cache, is_passed_over

EMPTY = "is empty, perhaps because its disk is unplugged"


def walk_reaches(root: str, location: str) -> bool:
    """Whether a walk from `root` comes to `location`, unless a pattern covers it."""
    return is_within(location, root) and not any(
        is_passed_over(name, folder) for folder, name in _steps(root, location)
    )


def walk(
    top: str, unseen: dict[str, str], patterns: Patterns | None = None, root: str | None = None
) -> Iterator[str]:
    """Yield the files at or below `top` in order, and note the folders that cannot be listed in `unseen`.

    If `top` is a part of `root`, what is ignored from there is ignored here.
    """
    ignoring, root = Ignoring(patterns or {}), root or top
    for folder, name in _steps(root, top):
        ignoring = ignoring.entering(folder, storage.is_named(os.path.join(folder, IGNORE_FILE)))
        if ignoring.covers(path := os.path.join(folder, name), storage.is_folder(path)):
            return
    if storage.exists(top) and not storage.is_folder(top):
        yield top
        return
    waiting, covered, is_bare = [(top, ignoring)], [root], True
    while waiting:
        (folder, ignoring), subfolders = waiting.pop(), []
        try:
            listed = {entry.name: entry for entry in storage.entries(folder)}
            ignoring = ignoring.entering(folder, IGNORE_FILE in listed)
        except OSError as error:
            unseen[folder] = f"cannot be read ({error.strerror})"
            continue
        except SourceError as error:  # to go on would index what the owner meant to keep out
            unseen[folder] = f"was passed over ({error})"
            continue
        names = [] if is_a_cache(listed) else [name for name in listed if not is_passed_over(name, folder)]
        if not names and os.path.islink(folder):
            unseen[folder] = EMPTY
        for entry in map(listed.__getitem__, sorted(names)):
            path, is_link = entry.path, entry.is_symlink()
            is_folder = storage.is_folder(path) if is_link else entry.is_dir()
            if ignoring.rules and ignoring.covers(path, is_folder):
                is_bare = False
            elif not is_folder:
                if is_link and not storage.exists(path):
                    unseen[path] = "is a link that leads nowhere"
                is_bare = False
                yield path
            elif not is_link or _is_first_visit(os.path.realpath(path), covered):
                subfolders.append((path, ignoring))
        waiting += reversed(subfolders)
    if is_bare and not unseen:
        unseen[top] = EMPTY


def _is_first_visit(target: str, covered: list[str]) -> bool:
    """A link to somewhere already covered, or above it, would repeat files or never end."""
    if any(is_within(target, known) or is_within(known, target) for known in covered):
        return False
    covered.append(target)
    return True


def _steps(root: str, location: str) -> Iterator[tuple[str, str]]:
    """Each folder on the way down to a location, with the name that leads on."""
    for name in PurePath(location).relative_to(root).parts:
        yield root, name
        root = os.path.join(root, name)


def is_gone(path: str) -> bool:
    """Whether nothing is there, or a folder without files, such as a disk leaves behind."""
    unseen: dict[str, str] = {}
    return not storage.exists(path) or (not any(walk(path, unseen)) and unseen == {path: EMPTY})


def file_item(path: str, root: str, stamp: str | None = None) -> Item:
    """A file's place, described by its name and by the names of its folders below `root`."""
    cut, stamp = path.rfind(os.sep) + 1, stamp or storage.stamp_of(path)
    texts = {"name": [os.path.splitext(path[cut:])[0]]}
    if folders := _folder_names(path[:cut], root):
        texts["title"] = [folders]
    return Item(path, stamp, Description(texts, modified=day_of(stamp)))


@lru_cache(maxsize=256)
def _folder_names(folder: str, root: str) -> str:
    return folder[len(root) :].strip(os.sep).replace(os.sep, " / ") if is_within(folder, root) else ""


def day_of(stamp: str) -> str | None:
    try:
        return date.fromtimestamp(int(stamp.split(":")[1]) // 10**9).isoformat()
    except (IndexError, OSError, OverflowError, ValueError):
        return None
