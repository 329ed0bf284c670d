"""The suggest command."""

import click
from click import argument

from intently.cli.options import bounded, index_option, json_flag, opened
from intently.cli.output import print_json
from intently.core.display.text import harmless


@click.command()
@argument("typed", metavar="TEXT...", nargs=-1, required=True)
@bounded(
    "--limit",
    "-n",
    metavar="N",
    type=click.IntRange(0),
    default=8,
    show_default=True,
    help="How many to show.",
)
@json_flag
@index_option
def suggest(typed: tuple[str, ...], limit: int, as_json: bool, path: str | None) -> None:
    """Complete a query, from past ones and from the collection's words."""
    with opened(path, create=False) as index:
        found = index.suggest(" ".join(typed), limit)
    if as_json:
        print_json(found)
    elif found:
        print(*map(harmless, found), sep="\n")
