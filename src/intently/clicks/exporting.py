"""Writing the log as UBI 1.3.0 JSON lines."""

import sys
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import msgspec

from intently.clicks.imports.own import records_of
from intently.clicks.privacy import oldest_kept
from intently.clicks.things import Things
from intently.core.batches import batches
from intently.core.errors import IntentlyError
from intently.core.files import check_replaceable, replacing
from intently.store.activity.access import Activity
from intently.store.database import is_part_of_database

_MARK = '"application":"intently"'


def export_log(activity: Activity, things: Things, target: str | Path) -> int:
    if str(target) == "-":
        return _write(activity, things, sys.stdout.buffer)
    if is_part_of_database(path := Path(target).expanduser()):  # which must not even be opened
        raise IntentlyError(f"{path} exists and is not an exported log; choose another name")
    check_replaceable(path, _MARK, "an exported log")
    try:
        with replacing(path) as file:
            return _write(activity, things, file)
    except OSError as error:
        raise IntentlyError(f"cannot write {path}: {error.strerror}") from error


def _write(activity: Activity, things: Things, file: BinaryIO) -> int:
    if not activity.exists:
        return 0
    count, encoder = 0, msgspec.json.Encoder()
    with closing(activity.connect()) as db, closing(records_of(db, things, oldest_kept(activity))) as records:
        for batch in batches(records):
            file.write(encoder.encode_lines(batch))
            count += sum("user_query" in record for record in batch)
    return count
