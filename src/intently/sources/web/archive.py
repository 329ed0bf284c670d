"""To be written."""

from collections.abc import Mapping
from typing import Any

from intently.core.options import Options
from intently.sources.source import Source


def claim(
    locations: list[str], options: Options, known: Mapping[str, Source]
) -> tuple[list[Source], list[str]]:
    """The sources that some of these locations make, and those locations."""
    return [], []


def restored(location: str, settings: dict[str, Any]) -> Source:
    raise NotImplementedError
