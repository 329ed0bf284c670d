"""Files beside a picture that describe it."""

from collections.abc import Iterable, Iterator

from intently.core.items import Item


def is_sidecar(path: str) -> bool:
    return False


def with_sidecars(items: Iterable[Item], files: Iterable[str] | None, warnings: list[str]) -> Iterator[Item]:
    """`files` are the sidecars that a walk met, or None if there was no walk."""
    yield from items
