"""Methods and groupers that other packages add through entry points."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from intently.core.arrays import Ints
from intently.core.errors import IntentlyError, QueryError
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.ranking.method import Grouper, Method, Shape

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_GROUPS: dict[type, str] = {Method: "intently.methods", Grouper: "intently.groupers"}


def offered(shape: type) -> dict[str, "EntryPoint"]:
    return _entries(_GROUPS[shape]) if shape in _GROUPS else {}


@cache
def _entries(group: str) -> dict[str, "EntryPoint"]:
    """Reading every package's metadata is slow, so our own methods never come here."""
    from importlib.metadata import entry_points

    return {each.name: each for each in sorted(entry_points(group=group), key=lambda each: each.name)}


def plugin(shape: type[Shape], name: str) -> Shape:
    """It goes by its entry point's name."""
    entry = offered(shape)[name]
    with _blaming(name, f"cannot be loaded from {entry.value}"):
        if not re.fullmatch(r"[\w.-]+", name):
            raise ValueError("a name is made of letters, digits and hyphens")
        if not isinstance(found := entry.load(), shape):
            raise TypeError(f"it is not a {shape.__name__}")
    checked = _ranking if shape is Method else _groups
    return replace(found, name=name, run=partial(_guarded, name, partial(checked, found.run)))


def _guarded(name: str, run: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    with _blaming(name, "failed", IntentlyError):
        return run(*arguments, **options)


@contextmanager
def _blaming(name: str, what: str, *deliberate: type[Exception]) -> Iterator[None]:
    try:
        yield
    except deliberate:
        raise
    except (Exception, SystemExit) as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise QueryError(f"the plugin {name} {what} ({cause})") from error


def _ranking(run: Callable[..., Any], query: Query, pool: Pool, /, **options: Any) -> Ranking:
    if not isinstance(ranking := run(query, pool, **options), Ranking):
        raise TypeError(f"it returned {type(ranking).__name__}, not a Ranking")
    if not ranking.scores.shape == ranking.evidence.shape == (len(ranking.pool or pool),):
        raise ValueError("it must give one score to each candidate")
    if not np.isfinite(ranking.scores).all() or np.isnan(ranking.evidence).any():
        raise ValueError("its scores must be finite")
    return ranking


def _groups(
    run: Callable[..., Any], query: Query, pool: Pool, members: Ints, /, **options: Any
) -> list[Ints]:
    groups: list[Ints] = [
        np.asarray(each, np.int64) for each in run(query, pool, members, **options) if len(each)
    ]
    if not np.array_equal(np.sort(np.concatenate([members[:0], *groups])), np.sort(members)):
        raise ValueError("it must put each member in exactly one group")
    return groups
