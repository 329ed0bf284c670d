"""The command that sorts pictures into classes by their attributes."""

import csv
import sys
from collections import Counter

import click

from intently.cli.options import flag, index_option, json_flag, opened, repeatable
from intently.cli.output import counted, print_json
from intently.cli.terminal import say
from intently.core.display.text import harmless


@click.command(no_args_is_help=True)
@click.argument("file")
@flag("--unordered", help="Ignore the order of each class's attributes.")
@repeatable("--where", metavar="FILTER", help="Label only these, such as date>=2020 or COLUMN=VALUE.")
@json_flag
@index_option
def classify(file: str, unordered: bool, where: tuple[str, ...], as_json: bool, path: str | None) -> None:
    """Label each picture with one of some classes that are known only by their attributes.

    FILE is a table with the columns class and attributes, such as: zebra,"striped, furry, not brown". Name
    first what stands out most. The labels are printed as CSV, and nothing is stored.
    """
    from intently.answers.files import inert

    with opened(path, create=False) as index:
        found = index.classify(file, where=where, ordered=not unordered)
    rows = [
        {"path": each.hit.location, "id": each.hit.id, "class": each.name, "chance": each.chance}
        for each in found
    ]
    if as_json:
        print_json(rows)
    else:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows(
            [
                ["path", "id", "class", "chance"],
                *(inert(harmless(str(cell)) for cell in row.values()) for row in rows),
            ]
        )
    sizes = ", ".join(f"{name} {size:,}" for name, size in Counter(each.name for each in found).most_common())
    say(f"Labelled {counted(len(found), 'picture')}{': ' * bool(found)}{sizes}.")
