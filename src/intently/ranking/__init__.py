"""Methods that re-rank a pool or group its matches, one to a file."""

from collections.abc import Mapping
from functools import reduce
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeVar

from intently.core.errors import QueryError
from intently.ranking.method import Grouper, Method, Named

Shape = TypeVar("Shape", bound=Named[Any])


def declared(shape: type[Shape]) -> dict[str, Shape]:
    """All of this shape that this package's files define, alone or in a tuple. `auto` comes first."""
    values = (
        value
        for each in iter_modules(__path__)
        for value in vars(import_module(f"{__name__}.{each.name}")).values()
    )
    found = (
        each
        for value in values
        for each in (value if isinstance(value, tuple) else [value])
        if isinstance(each, shape)
    )
    return {each.name: each for each in sorted(found, key=lambda each: (each.name != "auto", each.name))}


METHODS, GROUPERS = declared(Method), declared(Grouper)


def method_named(name: str) -> Method:
    """A name may be followed by options, as in mmr:balance=0.8."""
    return named(METHODS, name, "method")


def grouper_named(name: str) -> Grouper:
    return named(GROUPERS, name, "method of grouping")


def named(known: Mapping[str, Shape], text: str, kind: str) -> Shape:
    name, *settings = str(text).split(":")
    if name not in known:
        raise QueryError(f"there is no {kind} {name!r}; choose from {', '.join(known)}")
    return reduce(type(known[name]).with_setting, settings, known[name])
