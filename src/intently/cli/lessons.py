"""Teaching a concept in a terminal."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from intently.cli.terminal import say
from intently.core.results import Hit, tiles_of

if TYPE_CHECKING:
    from intently.concepts.teaching import Concepts
    from intently.core.concepts import ConceptSummary

_REPLIES = {"y": "yes", "n": "no", "s": "skip", "q": "quit"}
_SIDE = 56  # pixels, of which a character holds two


def progress_of(concept: "ConceptSummary") -> str:
    counts = f"{concept.name}: {concept.yes:,} yes and {concept.no:,} no."
    if concept.yes and concept.no:
        return counts
    if not (concept.yes or concept.no):
        return f"{counts} It goes by its prompt alone." if concept.prompt else f"{counts} It needs answers."
    return f"{counts} It will do better with a {'no' if concept.yes else 'yes'} too."


def questions(
    concepts: "Concepts", name: str, method: str, limit: int, where: tuple[str, ...], sheet: Path | None
) -> list[Hit]:
    from intently.cli import sheets

    if sheet:
        sheets.check_target(sheet)
    hits = concepts.ask(name, limit, method, where)
    if sheet:
        sheets.write(sheet, [("Which of these show it?", tiles_of(hits))], name)
    return hits


def teach(concepts: "Concepts", name: str, **asking: Any) -> None:
    """Each answer is kept as soon as it is given."""
    while hits := questions(concepts, name, **asking):
        for number, hit in enumerate(hits, 1):
            if hit.preview and sys.stderr.isatty():
                _draw(hit.preview)
            say(f"{number}. {hit.location}")
            if (reply := _reply(name)) == "quit":
                return say(progress_of(concepts.get(name)))
            taught = concepts.answer(name, **{reply: hit.id})
        say(progress_of(taught))
    return say("No picture is left to ask about.")


def _reply(name: str) -> str:
    while True:
        print(f"{name}? [y]es, [n]o, [s]kip or [q]uit: ", end="", file=sys.stderr, flush=True)
        typed = (sys.stdin.readline() or "q").strip().lower()
        if (reply := _REPLIES.get(typed, typed)) in _REPLIES.values():
            return reply


def _draw(preview: str) -> None:
    """In half blocks, with as many colours as the terminal has."""
    import numpy as np
    from rich.console import Console
    from rich.text import Text

    from intently.core.display.inline import shrunk

    rows = [
        [f"rgb({r},{g},{b})" for r, g, b in row] for row in np.array(shrunk(preview, _SIDE).convert("RGB"))
    ]
    console = Console(stderr=True)
    for upper, lower in zip(rows[::2], rows[1::2], strict=False):
        cells = (("▀", f"{top} on {bottom}") for top, bottom in zip(upper, lower, strict=True))
        console.print(Text.assemble(*cells), no_wrap=True, overflow="crop")
