"""Every method, as the command line and the API list them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from intently.ranking.choosing import with_plugins
from intently.ranking.known import ASKERS
from intently.ranking.method import Grouper, Method, Named

Kind = Literal["ranks", "groups", "asks"]


@dataclass(frozen=True, slots=True)
class Listed:
    name: str
    kind: Kind
    summary: str
    needs: list[str]
    options: dict[str, str]
    can_be_trained: bool


def listed_methods(trainable: Collection[str]) -> tuple[list[Listed], list[str]]:
    """With a line for each plugin that is broken."""
    (methods, problems), (groupers, more) = with_plugins(Method), with_plugins(Grouper)
    kinds: dict[Kind, Mapping[str, Named[Any]]] = {"ranks": methods, "groups": groupers, "asks": ASKERS}
    listed = [
        Listed(
            each.name,
            kind,
            each.summary,
            [need.value for need in each.needs],
            {name: option.expects for name, option in each.options.items()},
            kind == "ranks" and each.name in trainable,
        )
        for kind, known in kinds.items()
        for each in known.values()
    ]
    return listed, list(dict.fromkeys([*problems, *more]))
