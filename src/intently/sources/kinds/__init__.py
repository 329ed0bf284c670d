"""The special kinds of source, a file each, named as the catalogue names the kind. Adding a file adds a kind.

A file has a `Source`, and these:

- `claim(locations, options, known)` gives the sources that some of the locations make, and those locations.
- `restored(location, settings)` gives a source again, from what the index remembers.
- `read(rest)` gives the bytes of an item whose origin is "KIND:rest", if it yields such items.
- `TURN` is optional. Kinds with a lower one claim first, and so do those with none.
- `IN_OBJECTS = True` is optional. Without it, a kind is offered nothing in S3.

What no kind claims is a folder, a file or a table. A search loads only the kinds that its index holds.
"""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from intently.core.locations import is_object
from intently.core.options import Options
from intently.sources.source import Source

_PLAIN = ("folder", "manifest")


@cache
def special_kinds() -> frozenset[str]:
    return frozenset(file.name for file in iter_modules(__path__))


def module_of(kind: str) -> Any:
    return import_module(f"intently.sources.{kind}" if kind in _PLAIN else f"{__name__}.{kind}")


def restored(kind: str, location: str, settings: dict[str, Any]) -> Source:
    source: Source = module_of(kind).restored(location, settings)
    return source


def claimed(
    locations: list[str], options: Options, known: Mapping[str, Source]
) -> tuple[list[Source], list[str]]:
    """The sources of special kinds that these locations make, and the locations that are left."""

    def open_to(kind: str) -> list[str]:
        return [each for each in locations if each not in known or known[each].kind == kind]

    sources: list[Source] = []
    asked = {kind: module_of(kind) for kind in sorted(special_kinds()) if open_to(kind)}
    for kind, module in sorted(asked.items(), key=lambda each: getattr(each[1], "TURN", 0)):
        in_objects = getattr(module, "IN_OBJECTS", False)
        offered = [each for each in open_to(kind) if in_objects or not is_object(each)]
        made, taken = module.claim(offered, options, known) if offered else ([], [])
        sources += made
        locations = [each for each in locations if each not in taken]
    return sources, locations
