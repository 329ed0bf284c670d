"""Methods that re-rank a pool or group its matches, one to a file."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from intently.core.errors import QueryError
from intently.core.modules import defined_in
from intently.ranking.method import Grouper, Method, Shape
from intently.ranking.third_party import offered, plugin


def declared(shape: type[Shape]) -> dict[str, Shape]:
    """All of this shape that this package's files define. `auto` comes first."""
    found = sorted(defined_in(__name__, shape), key=lambda each: (each.name != "auto", each.name))
    return {each.name: each for each in found}


METHODS, GROUPERS = declared(Method), declared(Grouper)


def method_named(name: str) -> Method:
    """A name may be followed by options, as in mmr:balance=0.8."""
    return named(METHODS, name, "method")


def grouper_named(name: str) -> Grouper:
    return named(GROUPERS, name, "method of grouping")


def named(known: Mapping[str, Shape], text: str, kind: str) -> Shape:
    name, *settings = str(text).split(":")
    shape = type(known["auto"])
    if name not in known and name not in offered(shape):
        choices = dict.fromkeys([*known, *offered(shape)])
        raise QueryError(f"there is no {kind} {name!r}; choose from {', '.join(choices)}")
    return reduce(shape.with_setting, settings, known.get(name) or plugin(shape, name))


def is_grouper(name: str) -> bool:
    return name in GROUPERS or (bool(name) and name in offered(Grouper))


def with_plugins(shape: type[Shape]) -> tuple[dict[str, Shape], list[str]]:
    """Ours and then third parties', and a line for each of theirs that cannot be used."""
    ours: Mapping[str, Any] = METHODS if shape is Method else GROUPERS
    known, problems = dict(ours), []
    for name in offered(shape):
        try:
            if name in ours:
                raise QueryError(f"the plugin {name} is not used, since that name is taken")
            known[name] = plugin(shape, name)
        except QueryError as error:
            problems.append(str(error))
    return known, problems
