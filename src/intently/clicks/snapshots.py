"""Taking a snapshot, whose servers go on with the index's log."""

import uuid
from pathlib import Path

from intently.clicks import privacy
from intently.clicks.log import Log
from intently.core.errors import ReadOnlyError
from intently.core.reports import OnProgress
from intently.core.visits import iso_time
from intently.store.folder import resolved
from intently.store.snapshots.copying import take_snapshot
from intently.store.snapshots.seal import Seal
from intently.store.store import Store


def snapshot(store: Store, log: Log, target: str | Path, patience: float, progress: OnProgress) -> Path:
    def seal() -> Seal:
        log.tidy()  # what is past the retention must not be spread further
        return Seal(uuid.uuid4().hex, privacy.family(store.activity.writer), iso_time(privacy.now()))

    if store.is_read_only:
        raise ReadOnlyError(f"{store.folder} is a snapshot already; copy it as you would any folder")
    take_snapshot(store, folder := resolved(target), seal, patience, progress)
    return folder
