"""Web archives: a folder of them, or files that were added together."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar

from intently.core.errors import SourceError
from intently.core.items import Item
from intently.core.locations import is_url, is_within
from intently.core.options import Options
from intently.sources import storage
from intently.sources.files import file_item, walk
from intently.sources.sniffing import is_a_picture_file
from intently.sources.source import Scan, Source
from intently.sources.web.crawl.asking import Asking
from intently.sources.web.warc.containers import is_archive
from intently.sources.web.warc.folders import is_archive_folder

TURN, IN_OBJECTS = 2, True


@dataclass(frozen=True, slots=True)
class Archive:
    kind: ClassVar[str] = "archive"

    location: str  # the folder, or the first of the files
    files: tuple[str, ...] = ()  # none for a folder
    replay: str = ""
    live: bool = False
    asking: Asking = field(default_factory=Asking)
    ignore: tuple[str, ...] = ()

    def settings(self) -> dict[str, Any]:
        said = {"files": self.files, "replay": self.replay, "live": self.live, "ignore": self.ignore}
        return said | asdict(self.asking)

    def holds(self, path: str) -> bool:
        return path in self.files if self.files else is_within(path, self.location)

    def items(self, scan: Scan) -> Iterator[Item]:
        from intently.sources.web.warc.ledger import Ledger
        from intently.sources.web.warc.timeline import Timeline
        from intently.sources.web.warc.visits import Visits

        ledger = Ledger(scan)
        met = self.files or list(walk(self.location, scan.unseen, {self.location: self.ignore}))
        paths = [path for path in met if self.files or path in ledger.readings or is_archive(path)]
        if not (paths or scan.unseen):
            scan.unseen[self.location] = "has no archives, perhaps because its disk is unplugged"
        problems = {path: problem for path in paths if (problem := ledger.refresh(path))}
        for path in sorted(ledger.readings.keys() - set(paths)):
            if folder := next((folder for folder in scan.unseen if is_within(path, folder)), None):
                problems[folder] = scan.unseen[folder]
            else:
                ledger.forget(path)
        if problems and not any(reading.captures for reading in ledger.readings.values()):
            raise SourceError("; ".join(f"{path} {problem}" for path, problem in problems.items()))
        advice = f"what was read from it stays, unless you run: intently remove {self.location}"
        advice += ", which removes the other archives of that source too" if len(ledger.readings) > 1 else ""
        scan.warnings += [f"{path} {problem}; {advice}" for path, problem in problems.items()]

        timeline = Timeline(ledger.captures())
        if lost := timeline.lost_pictures():
            scan.warnings.append(
                f"{self.location}: {len(lost)} of its pictures, such as {lost[0]}, are only revisits "
                "of records in other archives; add those together with it"
            )
        visits = Visits(timeline, ledger.page, self.replay, self.asking if self.live else None)
        yield from visits.items()
        if visits.theme:
            scan.warnings.append(
                f"{self.location}: left out {len(visits.theme)} of its pictures that are on no page, "
                "and taken for parts of a site's theme"
            )
        others = sorted(set(met) - set(paths))
        yield from (file_item(path, self.location) for path in others if is_a_picture_file(path))


def claim(
    locations: list[str], options: Options, known: Mapping[str, Source]
) -> tuple[list[Source], list[str]]:
    """The sources that some of these locations make, and those locations. New files make one together."""
    earlier = [source for source in known.values() if isinstance(source, Archive)]
    sources: dict[str, Archive] = {}
    taken, new = [], []
    for location in locations:
        holders = [each for each in earlier if each.location == location]
        if not (holders or is_archive(location) or is_archive_folder(location)):
            continue
        taken.append(location)
        if holders := holders or [each for each in earlier if each.holds(location)]:
            sources[holders[0].location] = holders[0]
        elif storage.is_folder(location):
            sources[location] = Archive(location)
        else:
            new.append(location)
    if new := [path for path in new if not any(each.holds(path) for each in sources.values())]:
        group = next((each for each in sources.values() if each.files), Archive(new[0]))
        sources[group.location] = replace(group, files=(*group.files, *new))
    return [_with(options, source) for source in sources.values()], taken


def _with(options: Options, source: Archive) -> Archive:
    replay = source.replay if options.replay is None else options.replay
    if replay and not ("{url}" in replay and is_url(replay)):
        raise SourceError(
            "a replay template is a URL with {url}, as in https://example.org/{timestamp}/{url}"
        )
    live = source.live if options.live is None else options.live
    ignore = source.ignore if options.ignore is None else tuple(options.ignore)
    return replace(source, replay=replay, live=live, asking=source.asking.under(options), ignore=ignore)


def restored(location: str, settings: dict[str, Any]) -> Source:
    files, ignore = tuple(settings["files"]), tuple(settings.get("ignore", ()))
    return Archive(location, files, settings["replay"], settings["live"], Asking.restored(settings), ignore)


def read(rest: str) -> bytes:
    from intently.sources.web.warc.captures import picture_at

    return picture_at(rest)
