"""Errors whose message is one line that a user can act on."""


class IntentlyError(Exception):
    """The base of every error that Intently raises on purpose."""


class SourceError(IntentlyError):
    """A folder or manifest cannot be used."""


class UpstreamError(IntentlyError):
    """Another engine did not give results."""


class ClusterError(IntentlyError):
    """A Ray cluster cannot be reached, or cannot do the work."""


class StoreError(IntentlyError):
    """The index cannot be opened or written."""


class BusyError(StoreError):
    """Another process is writing the index."""


class DamagedError(StoreError):
    """A file of the index is not as it was written."""

    def __init__(self, fault: str, remedy: str) -> None:
        super().__init__(fault, remedy)
        self.fault, self.remedy = fault, remedy

    def __str__(self) -> str:
        return f"{self.fault}; {self.remedy}"


class ReadOnlyError(StoreError):
    """The index is a snapshot, which nothing may change."""

    @classmethod
    def of(cls, folder: object) -> "ReadOnlyError":
        return cls(f"{folder} is a read-only snapshot; change the main index, and take a new snapshot")


class ModelError(IntentlyError):
    """The model cannot be fetched or run."""


class QueryError(IntentlyError):
    """A search cannot be answered as asked."""


class NotFoundError(QueryError):
    """The index has no such picture."""


class PictureError(IntentlyError):
    """Some bytes are not a usable picture, and will not be until they change."""


class TooLargeError(PictureError):
    """A picture is over a limit on bytes or pixels."""

    @classmethod
    def of_bytes(cls, limit: int) -> "TooLargeError":
        return cls(f"larger than the limit of {limit >> 20} MiB")


class MissingError(PictureError):
    """A file is not there, though others are."""


class UnavailableError(PictureError):
    """A picture's bytes cannot be had now, so the next `add` tries again."""
