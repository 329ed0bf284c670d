"""Every method, grouper and asker that a file under this package defines. Importing this loads them all."""

from typing import Any

from intently.core.modules import defined_in
from intently.ranking.asker import Asker
from intently.ranking.method import Grouper, Method, Shape


def _declared(shape: type[Shape]) -> dict[str, Shape]:
    found = sorted(defined_in("intently.ranking", shape), key=lambda each: (each.name != "auto", each.name))
    return {each.name: each for each in found}


METHODS, GROUPERS, ASKERS = _declared(Method), _declared(Grouper), _declared(Asker)
BY_SHAPE: dict[type, dict[str, Any]] = {Method: METHODS, Grouper: GROUPERS, Asker: ASKERS}
