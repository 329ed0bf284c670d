"""Telling a folder of archives from a folder of photos that has an archive in it."""

from intently.sources import storage
from intently.sources.files import walk
from intently.sources.sniffing import is_a_picture_file
from intently.sources.web.warc.containers import is_archive

_MOST_OTHER_FILES = 1000  # logs and indexes before the first archive


def is_archive_folder(folder: str) -> bool:
    """It has archives, and no pictures or pages. An ordinary folder shows that by its first files."""
    has_archives = False
    for number, path in enumerate(walk(folder, {}) if storage.is_folder(folder) else ()):
        if is_archive(path):
            has_archives = True
        elif (
            is_a_picture_file(path)
            or path.lower().endswith((".html", ".htm"))
            or (number >= _MOST_OTHER_FILES and not has_archives)
        ):
            return False
    return has_archives
