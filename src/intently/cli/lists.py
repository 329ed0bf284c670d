"""Reading another engine's results from arguments, a file or stdin."""

import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from intently.core.errors import IntentlyError
from intently.core.files import read_text
from intently.core.locations import is_url, names_a_picture_file
from intently.sources.manifest import local_path


def read_list(given: Sequence[str], listing: str | None) -> tuple[list[str], list[Any]]:
    """The lines as they came, and the candidate that each is. Paths in a file may be relative to it."""
    if given and listing:
        raise IntentlyError("give the candidates either as arguments or with --from")
    if not given and not listing and sys.stdin.isatty():
        raise IntentlyError("give the candidates as arguments, with --from, or on stdin")
    is_file = listing not in (None, "-")
    name = listing if listing and is_file else "the input"
    lines: Sequence[str] = given or (read_text(name) if is_file else _piped()).replace("\r\n", "\n").replace(
        "\r", "\n"
    ).split("\n")
    numbered = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    folder = os.path.dirname(name) if is_file else ""
    return [line for _, line in numbered], [
        _candidate(line, folder, f"{name}, line {number},") for number, line in numbered
    ]


def _piped() -> str:
    """A program such as `find` may give names that are not valid text."""
    data = sys.stdin.buffer.read()
    return data.decode(
        encoding := json.detect_encoding(data), "surrogateescape" if "8" in encoding else "replace"
    )


def _candidate(line: str, folder: str, where: str) -> Any:
    if line.startswith("[") and line[1:].lstrip()[:1] in ("", '"', "{"):
        raise IntentlyError(f"{where} starts a JSON array; give one candidate to a line, as jq -c '.[]' does")
    if not line.startswith("{"):
        return _located(line[1:-1] if len(line) > 1 and line[0] == line[-1] == '"' else line, folder)
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise IntentlyError(f"{where} is not valid JSON: {getattr(error, 'msg', error)}") from error
    if not fields.keys() & {"id", "image", "text"}:
        raise IntentlyError(f"{where} has no id, image or text")
    return (
        fields | {"image": _located(image, folder)}
        if isinstance(image := fields.get("image"), str)
        else fields
    )


def _located(text: str, folder: str) -> str:
    """A file beside the list is meant before one in the working folder."""
    if is_url(text) or not names_a_picture_file(text):
        return text
    beside = local_path(text, folder)
    return beside if os.path.isfile(beside) else text
