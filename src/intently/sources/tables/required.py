"""The columns that a kind of table cannot do without."""

from collections.abc import Mapping, Sequence

from intently.core.errors import SourceError
from intently.sources.tables.table import Table, columns_called


def required_columns(table: Table, roles: Mapping[str, Sequence[str]]) -> list[str]:
    """The column for each role, by the names that it may have."""
    found = [columns_called(table, names) for names in roles.values()]
    if not all(found):
        raise SourceError(
            f"{table.location} needs the columns {', '.join(roles)} (it has {', '.join(table.columns)})"
        )
    return [each[0] for each in found]
