"""What an index holds."""

from intently.core.reports import SourceStatus, Status
from intently.sources.kinds import restored
from intently.sources.plan import catalogues_of
from intently.store.store import Store


def status_of(store: Store) -> Status:
    catalogue = store.catalogue
    sources, counts = [restored(*source) for source in catalogue.sources()], catalogue.source_counts()
    return Status(
        path=str(store.folder),
        format_version=catalogue.db.version,
        model=space.model if (space := catalogue.space) else None,
        pictures=catalogue.picture_count(),
        pending=catalogue.pending_count(),
        sources=[
            SourceStatus(each.location, each.kind, catalogues_of(each), *counts.get(each.location, (0, 0, 0)))
            for each in sources
        ],
        skipped=catalogue.problems(),
        hidden=catalogue.hidden_rules(),
        snapshot_time=store.snapshot_time,
    )
