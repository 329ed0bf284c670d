"""The kinds of source. Their modules load only when they are needed."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from intently.core.locations import is_object
from intently.core.options import Options
from intently.sources.source import Source

# By the name that the catalogue stores, the module that has the kind's `restored`.
_MODULES = {
    "folder": "folder",
    "manifest": "manifest",
    "crawl": "web.crawl.source",
    "archive": "web.warc.source",
    "dataset": "packed.dataset",
    "site": "web.saved.source",
}
# These are asked in turn whether a location is theirs. What is left is a folder, a file or a table.
_CLAIMING = ("crawl", "archive", "dataset", "site")
_IN_OBJECTS = ("archive", "dataset")


def restored(kind: str, location: str, settings: dict[str, Any]) -> Source:
    source: Source = _module(kind).restored(location, settings)
    return source


def claimed(
    locations: list[str], options: Options, known: Mapping[str, Source]
) -> tuple[list[Source], list[str]]:
    """The sources of special kinds that these locations make, and the locations that are left."""
    sources: list[Source] = []
    for kind in _CLAIMING:
        offered = [each for each in locations if each not in known or known[each].kind == kind]
        offered = [each for each in offered if kind in _IN_OBJECTS or not is_object(each)]
        made, taken = _module(kind).claim(offered, options, known) if offered else ([], [])
        sources += made
        locations = [each for each in locations if each not in taken]
    return sources, locations


def _module(kind: str) -> Any:
    return import_module(f"intently.sources.{_MODULES[kind]}")
