"""Re-ranking and grouping in one call, for programs that have their own engine and no use for an `Index`."""

import threading
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from intently.answers.listed import Candidate
from intently.core.results import Ranked, Sense
from intently.index import Index
from intently.store.folder import index_folder

_opening = threading.Lock()


def rerank(
    query: str | None,
    candidates: Iterable[Candidate],
    *,
    index: Index | str | Path | None = None,
    allowed_hosts: Collection[str] = (),
    **options: Any,
) -> list[Ranked]:
    """`Index.rerank` on an index that stays open, and is the default one unless you name another."""
    return _opened(index, allowed_hosts).rerank(query, candidates, **options)


def senses(
    query: str | None,
    candidates: Iterable[Candidate],
    *,
    index: Index | str | Path | None = None,
    allowed_hosts: Collection[str] = (),
    **options: Any,
) -> list[Sense[Ranked]]:
    """`Index.senses` of these candidates, in the same way."""
    return _opened(index, allowed_hosts).senses(query, candidates, **options)


def _opened(index: Index | str | Path | None, allowed_hosts: Collection[str]) -> Index:
    if isinstance(index, Index):
        return index
    with _opening:
        hosts = allowed_hosts if isinstance(allowed_hosts, str) else frozenset(allowed_hosts)
        return _kept_open(index_folder(index, create=True), hosts)


@cache
def _kept_open(folder: Path, allowed_hosts: Collection[str]) -> Index:
    return Index(folder, allowed_hosts=allowed_hosts)
