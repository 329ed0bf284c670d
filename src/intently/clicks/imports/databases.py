"""Another log of Intently's own, read where it lies, even while a server adds to it."""

from collections.abc import Iterator
from contextlib import closing

import msgspec

from intently.clicks.imports.formats.records import Line
from intently.clicks.imports.formats.ubi import read_ubi
from intently.clicks.imports.own import records_of
from intently.clicks.things import Things
from intently.core.errors import SourceError, StoreError
from intently.store.activity.access import SharedDatabase
from intently.store.database import is_database
from intently.store.folder import is_sealed, network_file_system, resolved


def read_database(name: str, things: Things) -> Iterator[Line]:
    """As if it had been exported."""
    path = resolved(name)
    if not is_database(path):  # to open even a database's side file would drop this process's locks
        raise SourceError(f"{name} is only a part of a database; name the .db file")
    if not is_sealed(path.parent) and (kind := network_file_system(path.parent)):
        raise SourceError(
            f"{name} is on a network file system ({kind}), over which a log in use cannot be read; "
            "export it on its own machine, and learn from that"
        )
    try:
        with closing(SharedDatabase(path)) as db, closing(records_of(db, things)) as records:
            for line, record in enumerate(records, 1):
                yield line, read_ubi(msgspec.json.encode(record).decode()) or ()
    except StoreError as error:
        raise SourceError(f"cannot read {name} as a click log: {error.__cause__ or error}") from error
