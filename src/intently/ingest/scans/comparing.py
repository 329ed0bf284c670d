"""Recording how a scan's items differ from the places that a source had."""

from collections import Counter
from collections.abc import Iterator

from intently.core.batches import batches
from intently.core.items import Item
from intently.core.reports import AddReport, Progress
from intently.ingest.scans.absences import Locations, Reach, staying, why_gone
from intently.ingest.scans.forgetting import forget_sidecars
from intently.sources.files import day_of, is_gone
from intently.sources.source import Scan
from intently.sources.storage import ABSENT
from intently.store.catalogue.records import description_json
from intently.store.catalogue.writer import Writer
from intently.store.catalogue.writing.places import fingerprint
from intently.store.store import Store

TASK = "Looking for changes"


class Comparison:
    def __init__(self, writer: Writer, source: int, scan: Scan, report: AddReport) -> None:
        self._writer, self._source, self._scan, self._report = writer, source, scan, report
        self._unmet = writer.known_places(source, scan.part)
        self._known = [location for location, _ in self._unmet]
        self._reach, self._out_of_reach = Reach(), Counter[tuple[str, str]]()

    def record(self, items: Iterator[Item], store: Store) -> int:
        """Save what is new or changed, and return the number of items."""
        before = self._met()
        for batch in batches(self._changed(items)):
            with self._writer.db.transaction():
                self._writer.put_places(self._source, batch)
            store.publish_now_and_then(self._writer)
            self._scan.progress(Progress(TASK, self._met()))
        return self._met() - before

    def drop_the_rest(self, mounted: set[str], unmounted: set[str]) -> None:
        """Drop the places that were not met, unless they may only be out of reach."""
        unseen, lost = self._scan.unseen, Locations(location for location, _ in self._unmet)
        known = Locations(self._known if unmounted else ())
        for point in mounted | unmounted:
            # Stray files may lie where a disk was.
            is_unplugged = point in unmounted and len(known.within(point)) <= 2 * len(lost.within(point))
            if lost.within(point) and (is_unplugged or is_gone(point)):
                unseen.setdefault(point, why_gone(point))
        kept, counts = set[str](), self._out_of_reach
        for folder, reason in sorted(unseen.items()):
            there = lost.within(folder)
            if not (there and kept.issuperset(there)):
                counts[folder, reason] += len(there)
            kept.update(there)
        for (folder, reason), count in counts.items():
            said = reason + staying(count, folder) if count else reason.partition(", perhaps")[0]
            self._scan.warnings.append(f"{folder} {said}")
        forget_sidecars(self._scan.notes, {location for location, _ in self._unmet} - kept)
        for gone in batches(
            place.row for (location, _), place in self._unmet.items() if location not in kept
        ):
            self._writer.drop_places(gone)
            self._report.removed += len(gone)

    def _changed(self, items: Iterator[Item]) -> Iterator[tuple[Item, str]]:
        report = self._report
        for item in items:
            known = self._unmet.pop((item.location, item.occurrence), None)
            is_absent = known and known.has_picture and item.stamp.startswith(ABSENT)
            if known and is_absent and (obstacle := self._reach.obstacle(item.location)):
                self._out_of_reach[obstacle] += 1
                item.stamp, item.description.modified = known.stamp, day_of(known.stamp)
            description = description_json(item.description)
            if known and known.stamp == item.stamp and known.is_skipped:
                report.still_skipped += 1
            if known is None:
                report.added += 1
            elif known.stamp != item.stamp or known.description_hash != fingerprint(item, description):
                report.updated += 1
            else:
                report.unchanged += 1
                continue
            yield item, description

    def _met(self) -> int:
        return self._report.added + self._report.updated + self._report.unchanged
