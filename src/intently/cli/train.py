"""The train command."""

import click
from click import argument, option

from intently.cli.options import flag, index_option, json_flag, opened
from intently.cli.output import print_json
from intently.cli.terminal import say
from intently.core.errors import IntentlyError


@click.command(no_args_is_help=True)
@argument("method")
@argument("file", required=False)
@flag("--undo", help="Return the method to its untrained state.")
@option("--topics", metavar="FILE", help="TREC topics, if FILE holds their qrels.")
@option("--label-column", metavar="COLUMN", help="The labels, if not called label, class or category.")
@option("--query-column", metavar="COLUMN", help="The words to type for a row's labels, if not called query.")
@option("--separators", metavar="CHARACTERS", help="What divides the labels in a cell.  [default: ,;|]")
@json_flag
@index_option
def train(
    method: str, file: str | None, undo: bool, as_json: bool, path: str | None, **options: str | None
) -> None:
    """Train a method from a file about your pictures. It replaces any earlier training.

    intent-weights and prototype learn from judgments: a table of paths and labels, or TREC qrels with
    --topics. whittle learns from pairs, and dominance from votes.
    """
    if undo == bool(file):
        raise IntentlyError("give either a file to train from, or --undo")
    with opened(path, create=False) as index:
        if not file:
            say(f"{method} is untrained again." if index.untrain(method) else f"{method} was not trained.")
            return
        report = index.train(method, file, **options)
    for warning in report.warnings:
        say(f"warning: {warning}")
    say(f"Trained {method}: {report.summary}.")
    if as_json:
        print_json(report)
