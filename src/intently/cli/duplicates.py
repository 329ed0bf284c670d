"""The command that lists copies."""

from typing import Any

import click

from intently.cli import output
from intently.cli.options import index_option, inside, json_flag, model_options, refreshed, repeatable
from intently.cli.terminal import say
from intently.core.display.text import harmless
from intently.core.results import Hit, Place


@click.command()
@click.argument("source", required=False)
@click.argument("other", required=False)
@repeatable("--where", metavar="FILTER", help="Compare only these, such as date>=2020 or COLUMN=VALUE.")
@json_flag
@index_option
@model_options
def duplicates(
    source: str | None, other: str | None, where: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """List exact copies and near-copies: resized, recompressed or lightly cropped.

    It looks in the whole index, within SOURCE, or between SOURCE and OTHER. They are added first. No file is
    changed or deleted.
    """
    sources = tuple(each for each in (source, other) if each is not None)
    with refreshed(sources, **settings) as index:
        against = None if other is None else [*where, *inside(sources[1:])]
        groups = index.duplicates([*where, *inside(sources[:1])], against)
    if as_json:
        output.print_json(groups)
    elif groups:
        print("\n\n".join("\n".join(map(harmless, _lines(group))) for group in groups))
    say(f"Found {output.counted(len(groups), 'group')} of copies." if groups else "No copies found.")


def _lines(group: tuple[Hit, ...]) -> list[str]:
    """A line for each file. Exact copies follow the first file of their picture."""
    pictures: dict[str, dict[str, list[Place]]] = {}  # by id and location
    for hit in group:
        for place in hit.places:
            pictures.setdefault(hit.id, {}).setdefault(place.location, []).append(place)
    sizes, lines = {hit.id: f"{hit.width}x{hit.height}" for hit in group}, []
    for id, files in pictures.items():
        for number, (location, places) in enumerate(files.items()):
            kind = "  exact copy" if number else "best" if id == group[0].id else "near-copy"
            lines.append(f"{kind:<12}  {sizes[id]:>11}  {location}{_listed_as(places)}")
    return lines


def _listed_as(places: list[Place]) -> str:
    """One file's keys, and its sources if there are several: either can make it a group by itself."""
    keys, sources = dict.fromkeys(each.key for each in places), dict.fromkeys(each.source for each in places)
    notes = [f"[{key}]" for key in keys if key] + [f"(in {', '.join(sources)})"] * (len(sources) > 1)
    return "".join(f"  {note}" for note in notes)
