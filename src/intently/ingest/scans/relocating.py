"""Following a folder or manifest that has moved, so that none of its files is read again."""

import os
from dataclasses import dataclass, replace

from intently.core.locations import is_remote, is_within
from intently.core.reports import Move
from intently.sources.files import is_gone, walk_reaches
from intently.sources.folder import Folder
from intently.sources.kinds import restored
from intently.sources.manifest import Manifest
from intently.sources.storage import ABSENT, stamp_of
from intently.sources.tables.table import is_table
from intently.store.catalogue.hiding import LOCATION, Rules
from intently.store.catalogue.writer import Writer

_TICKS = (
    1,
    100,
    10**3,
    10**7,
    10**9,
    2 * 10**9,
)  # in nanoseconds, to which file systems and copies cut times


@dataclass(frozen=True, slots=True)
class _Shift:
    """From the folder that paths were relative to, to the one that they are relative to now."""

    old: str
    new: str

    def of(self, path: str) -> str:
        """What lies outside has moved along only if it is no longer where it was."""
        if is_remote(path) or (not is_within(path, self.old) and os.path.exists(path)):
            return path
        moved = os.path.normpath(os.path.join(self.new, os.path.relpath(path, self.old)))
        return moved if is_within(path, self.old) or os.path.exists(moved) else path


def relocate(writer: Writer, locations: list[str]) -> list[Move]:
    """Move each source that is gone and that one of these new locations proves to be."""
    moves: list[Move] = []
    unknown = [each for each in locations if not (is_remote(each) or writer.has_source(each))]
    gone = _gone(writer) if unknown else []
    for new in sorted(unknown, key=is_table):
        if not gone or writer.has_source(new):
            continue
        folders = [location for kind, location, _ in writer.sources() if kind == Folder.kind]
        if not is_table(new) and any(walk_reaches(each, new) or walk_reaches(new, each) for each in folders):
            continue  # it is a part of a source, or takes one in
        if moved := next((each for each in gone if _follow(writer, each, new)), None):
            moves.append(Move(moved.location, new))
            shift = _Shift(moved.location, new)
            for inner in gone:
                if inner is not moved and is_within(inner.location, moved.location):
                    there = shift.of(inner.location)
                    if not writer.has_source(there) and _follow(writer, inner, there):
                        moves.append(Move(inner.location, there))
            gone = _gone(writer)
    return moves


def _gone(writer: Writer) -> list[Folder | Manifest]:
    sources = (restored(*source) for source in writer.sources() if not is_remote(source[1]))
    return [each for each in sources if isinstance(each, Folder | Manifest) and is_gone(each.location)]


def _follow(writer: Writer, source: Folder | Manifest, new: str) -> bool:
    old = source.location
    if isinstance(source, Manifest):  # two tables in one folder may well name different pictures
        is_alike = os.path.basename(old) == os.path.basename(new) and os.path.isfile(new)
        shift = _Shift(os.path.dirname(old), os.path.dirname(new))
    else:
        is_alike, shift = not is_table(new), _Shift(old, new)
    if not (is_alike and (places := _moved_places(writer, old, shift))):
        return False
    if isinstance(source, Folder):
        joins = (replace(j, catalogue=shift.of(j.catalogue), folder=shift.of(j.folder)) for j in source.joins)
        ignored = {shift.of(folder): patterns for folder, patterns in source.ignored.items()}
        source = Folder(new, tuple(joins), ignored)
    with writer.db.transaction():
        writer.move_source(old, new, source.settings(), places)
        rules = Rules(writer)
        for row, (kind, target) in rules.all().items():
            has_left = isinstance(source, Folder) or os.path.exists(shift.of(target))
            if kind == LOCATION and is_within(target, shift.old) and is_gone(target) and has_left:
                rules.move(row, shift.of(target))
        rules.apply_afresh()
    return True


def _moved_places(writer: Writer, source: str, shift: _Shift) -> list[tuple[int, str, str]]:
    """Each place's row, new location and stamp, if no picture is missing there and most are as they were.

    A copy that lacks some is no proof: it may be an old backup of a disk that is only unplugged.
    """
    places, same, changed = [], 0, 0
    for row, location, stamp, is_skipped in writer.stamps(writer.has_source(source)):
        there = shift.of(location)
        if there != location and not stamp.startswith(ABSENT):
            now, counts = stamp_of(there), not is_skipped
            if now == ABSENT and counts:
                return []
            if _is_same_file(stamp, now):
                stamp, same = ":".join([now, *stamp.split(":")[3:]]), same + counts
            else:
                changed += counts
        places.append((row, there, stamp))
    return places if same > changed else []


def _is_same_file(before: str, now: str) -> bool:
    """By size and modification time. No move keeps the change time."""
    try:
        (size, time), (new_size, new_time) = (map(int, stamp.split(":")[:2]) for stamp in (before, now))
    except ValueError:
        return False
    return size == new_size and any(new_time == time - time % tick for tick in _TICKS)
