"""Reading Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from intently.core.errors import SourceError
from intently.core.extras import needs_extra
from intently.sources import storage
from intently.sources.tables.cells import cells_of


@contextmanager
def opened(location: str, metadata: Any = None) -> Iterator[Any]:
    """A `ParquetFile`. Whatever goes wrong in reading it becomes a `SourceError`."""
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise SourceError(needs_extra(f"reading {location}", "parquet")) from error
    try:
        with storage.opened(location) as file:
            yield pyarrow.parquet.ParquetFile(file, metadata=metadata)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        reason = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise SourceError(f"cannot read {location} as Parquet: {reason}") from error


def binary_columns(file: Any) -> list[str]:
    return [column.name for column in file.schema_arrow if str(column.type).endswith("binary")]


def records_of(file: Any) -> Iterator[dict[str, str]]:
    """Each row's cells. Binary columns are not read."""
    binary = binary_columns(file)
    names = [
        name for name in file.schema_arrow.names if name not in binary and not name.startswith("__index")
    ]
    for batch in file.iter_batches(4096, columns=names):
        columns = {name: _values(batch[name]) for name in names}
        for row in range(batch.num_rows):
            yield cells_of({name: values[row] for name, values in columns.items()})


def _values(column: Any) -> Any:
    import pyarrow

    if pyarrow.types.is_float32(column.type):  # or 9.99 would be 9.989999771118164
        column = column.cast("string").cast("double")
    elif pyarrow.types.is_timestamp(column.type):  # Python has no nanoseconds
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return column.to_pylist()
