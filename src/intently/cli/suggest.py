"""The suggest command."""

import click
from click import argument

from intently.cli.options import index_option, json_flag, limit_option, opened
from intently.cli.output import print_json
from intently.core.display.text import harmless


@click.command()
@argument("typed", metavar="TEXT...", nargs=-1, required=True)
@limit_option("How many to show.", 8)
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
