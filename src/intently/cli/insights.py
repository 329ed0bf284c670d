"""The insights command."""

import click

from intently.cli.options import index_option, opened
from intently.cli.output import print_json


@click.command()
@index_option
def insights(path: str | None) -> None:
    """Show what people search for, what they miss, and what they mean."""
    with opened(path, create=False) as index:
        print_json(index.insights())
