"""Reading the words inside pictures, as a later pass."""

from intently.core.reports import AddReport, OnProgress
from intently.store.store import Store
from intently.store.writer import Writer


def read_words(
    store: Store, writer: Writer, asked: bool | None, report: AddReport, progress: OnProgress
) -> None:
    """To be written."""
