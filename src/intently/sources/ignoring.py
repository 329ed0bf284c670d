"""What a walk passes over: what programs leave behind, and what the owner's patterns cover."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from intently.core.errors import SourceError
from intently.core.locations import folder_prefix
from intently.sources.storage import read_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".intentlyignore"

_LITTER = {
    *("@eaDir", "@tmp", "@sharebin", "#recycle", "#snapshot"),  # Synology
    *("@Recycle", "@Recently-Snapshot", "@Transcode", "@__thumb"),  # QNAP
    *("$RECYCLE.BIN", "$Recycle.Bin", "RECYCLER", "System Volume Information"),
    *("Thumbs.db", "ehthumbs.db", "desktop.ini", "__MACOSX", "Network Trash Folder", "lost+found"),
    "CaptureOne",
}
_LIGHTROOM_CACHE = ".lrdata"
_APPLE_LIBRARIES = (".photoslibrary", ".photolibrary", ".aplibrary")
_APPLE_ORIGINALS = ("originals", "Originals", "Masters")

Patterns = Mapping[str, Sequence[str]]  # by the folder to which they are relative


def is_passed_over(name: str, folder: str = "") -> bool:
    if folder.endswith(_APPLE_LIBRARIES):
        return name not in _APPLE_ORIGINALS
    return name.startswith(".") or name in _LITTER or name.endswith(_LIGHTROOM_CACHE)


def is_a_cache(names: Collection[str]) -> bool:
    """Whether a folder that holds these is an index, or is tagged as some program's cache."""
    return "CACHEDIR.TAG" in names or (
        "catalogue.db" in names and ("derived" in names or "previews" in names)
    )


@dataclass(frozen=True, slots=True)
class Ignoring:
    """The patterns in force in one folder. As in git, those of a deeper folder win."""

    said: Patterns = field(default_factory=dict)
    rules: tuple[tuple[int, "GitIgnoreSpec"], ...] = ()  # each with the length of its folder's path

    def entering(self, folder: str, has_file: bool) -> "Ignoring":
        path = os.path.join(folder, IGNORE_FILE)
        written = read_text(path).splitlines() if has_file else []
        if not (lines := [*written, *self.said.get(folder, ())]):
            return self
        return Ignoring(self.said, ((len(folder_prefix(folder)), spec_of(lines)), *self.rules))

    def covers(self, path: str, is_folder: bool) -> bool:
        for start, spec in self.rules:
            if (verdict := spec.check_file(path[start:] + "/" * is_folder).include) is not None:
                return verdict
        return False


def spec_of(patterns: Sequence[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise SourceError(f"an ignore pattern is not valid ({error})") from error
