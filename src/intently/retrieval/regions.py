"""Reading a box on an example."""

from collections.abc import Sequence

from intently.core.query import Query
from intently.core.region import Box
from intently.ingest.outside import Outside
from intently.retrieval.examples import Given
from intently.retrieval.snapshot import Snapshot
from intently.store.model import Model


def boxed(
    query: Query, given: Sequence[Given], box: Box, snapshot: Snapshot, model: Model, outside: Outside
) -> Query:
    """The query with its `region`, and with the crop in the place of the first like."""
    raise NotImplementedError
