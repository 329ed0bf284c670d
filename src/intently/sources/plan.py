"""From the paths that an owner names to the sources that must be scanned.

A file belongs to one folder source: a folder inside a known one is a part of it, and a folder around known
ones takes them in. So no file is listed twice, and no stale listing outlives a deleted file.
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from intently.core.columns import Columns
from intently.core.errors import SourceError
from intently.core.locations import folders_above, is_object, is_url, is_within, location_of
from intently.core.options import Options
from intently.sources import s3, storage
from intently.sources.files import walk, walk_reaches
from intently.sources.folder import Folder
from intently.sources.ignoring import spec_of
from intently.sources.join import Join, Joined
from intently.sources.kinds import claimed
from intently.sources.manifest import Manifest
from intently.sources.source import Source
from intently.sources.tables.table import is_table

_LIKE_A_SITE = re.compile(r"www\.|[\w.-]+(:\d+|\.(com|org|net|edu|gov))(/|$)|[\w-]+(\.[\w-]+)+/")


def catalogues_of(source: Source) -> list[str]:
    return [join.catalogue for join in source.joins] if isinstance(source, Folder) else []


def roles_of(source: Source) -> list[Columns]:
    """What the owner said of each of a source's tables."""
    uses = source.joins if isinstance(source, Folder) else [source]
    return [use.columns for use in uses if isinstance(use, Join | Manifest)]


@dataclass(slots=True)
class Task:
    """Scan a source, or a part of it. It inherits the places of the sources that it `absorbs`."""

    source: Source
    part: str | None = None
    absorbs: list[str] = field(default_factory=list)


def plan(paths: Sequence[str | Path], options: Options, known: Iterable[Source]) -> list[Task]:
    columns, by_location = options.columns, {source.location: source for source in known}
    special, locations = claimed(list(dict.fromkeys(checked_locations(paths))), options, by_location)
    if columns.said() and not (special or any(map(is_table, locations))):
        raise SourceError("column roles need a table: name the manifest or catalogue too")
    tables = [location for location in dict.fromkeys(locations) if is_table(location)]
    others = sorted(set(locations) - set(tables))
    folders, planner = list(filter(storage.is_folder, others)), _Planner(by_location.values())
    if options.ignore and not (special or folders):
        raise SourceError("ignore patterns need a folder: name it too")
    for location in others:
        planner.add_folder(location)
    for folder in folders if options.ignore is not None else ():
        planner.ignore(folder, list(filter(None, options.ignore or ())))
    for table in tables:
        planner.add_table(table, columns, folders)
    return [*planner.tasks(), *map(Task, special)]


def plan_refresh(source: Source, options: Options, known: Iterable[Source]) -> list[Task]:
    """The special kinds claim it again, to get what is not remembered, such as allowed hosts."""
    if isinstance(source, Folder | Manifest):
        return [Task(source)]
    special, _ = claimed([source.location], options, {each.location: each for each in known})
    return list(map(Task, special or [source]))


def checked_locations(paths: Sequence[str | Path]) -> list[str]:
    return [str(path) if is_url(str(path)) else _existing(path) for path in paths]


def _existing(path: str | Path) -> str:
    if is_object(str(path)) and s3.has_credentials(str(path)):
        raise SourceError(s3.CREDENTIALS_IN_NAME)
    try:
        storage.require(location_of(path) if is_object(str(path)) else os.path.expanduser(path))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        advice = "; for a site, start with https://" if _LIKE_A_SITE.match(str(path)) else ""
        raise SourceError(f"cannot add {path or repr(path)}: {reason}{advice}") from error
    return location_of(path)


class _Planner:
    def __init__(self, known: Iterable[Source]) -> None:
        self._sources = {source.location: source for source in known}
        self._parts: dict[str, set[str]] = {}  # by source, what to scan
        self._absorbed: dict[str, list[str]] = {}

    def add_folder(self, location: str) -> Folder:
        """Return the source that holds `location`, making it if need be."""
        around = (self._sources.get(path) for path in (location, *folders_above(location)))
        holders = [
            each for each in around if isinstance(each, Folder) and walk_reaches(each.location, location)
        ]
        if not holders:
            others = self._folders() if storage.is_folder(location) else []
            inside = [each for each in others if walk_reaches(location, each.location)]
            self._absorbed[location] = [self._sources.pop(each.location).location for each in inside]
            ignored = {folder: patterns for each in inside for folder, patterns in each.ignored.items()}
            holders = [Folder(location, tuple(join for each in inside for join in each.joins), ignored)]
            self._sources[location] = holders[0]
        self._parts.setdefault(holders[0].location, set()).add(location)
        return holders[0]

    def ignore(self, folder: str, patterns: list[str]) -> None:
        """These replace the patterns that were given for this folder before."""
        spec_of(patterns)
        source = self.add_folder(folder)
        ignored = {each: said for each, said in {**source.ignored, folder: patterns}.items() if said}
        self._sources[source.location] = replace(source, ignored=ignored)

    def add_table(self, table: str, said: Columns, folders: list[str]) -> None:
        """Join a table to the folders it describes, or else make it a manifest. Refresh its other uses."""
        manifest = self._sources.get(table)
        earlier = [join for source in self._folders() for join in source.joins if join.catalogue == table]
        uses = [use for use in (manifest, *earlier) if isinstance(use, Manifest | Join)]
        columns = said.over(uses[0].columns) if uses else said
        joined = {join.folder for join in earlier}
        trials = {
            folder: Joined(Join(table, folder, columns), list(walk(folder, {})), [])
            for folder in folders
            if folder not in joined
        }
        joined |= {folder for folder, trial in trials.items() if trial.rows}
        if not joined and any(not trial.roles.paths for trial in trials.values()):
            raise SourceError(
                f"no column of {table} holds the paths, names or ids of files in {', '.join(folders)}"
            )
        if manifest or not joined:
            self._sources[table], self._parts[table] = Manifest(table, columns), {table}
        for folder in sorted(joined):
            source = self.add_folder(folder)
            kept = [
                join for join in source.joins if join.catalogue != table or not is_within(join.folder, folder)
            ]
            if not any(join.catalogue == table and is_within(folder, join.folder) for join in kept):
                kept.append(Join(table, folder, columns))
            self._sources[source.location] = replace(
                source, joins=tuple(sorted(kept, key=lambda join: join.catalogue))
            )

    def tasks(self) -> list[Task]:
        tasks = []
        for location, parts in self._parts.items():
            source, absorbs = self._sources[location], self._absorbed.get(location, [])
            outermost = [part for part in sorted(parts) if parts.isdisjoint(folders_above(part))]
            tasks += [Task(source, None if part == location else part, absorbs) for part in outermost]
        return tasks

    def _folders(self) -> list[Folder]:
        return [source for source in self._sources.values() if isinstance(source, Folder)]
