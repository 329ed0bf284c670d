"""The command that changes an index's model."""

import click
from click import option

from intently.cli.options import index_option, json_flag, opened
from intently.cli.output import counted, print_json
from intently.cli.terminal import say


@click.command()
@option("--model", metavar="NAME", required=True, help="The new SigLIP checkpoint's name or folder.")
@option("--recipe", metavar="NAME", help="As for add.")
@json_flag
@index_option
def reembed(model: str, recipe: str | None, as_json: bool, path: str | None) -> None:
    """Change the index's model, by embedding every picture again.

    Ids, clicks, concepts and what is hidden stay. Searches use the old model until all is done. If it is
    stopped, the same command goes on from there.
    """
    with opened(path, recipe=recipe, create=False) as index:
        report = index.reembed(model)
    previews = f", {report.from_previews:,} of them from previews" if report.from_previews else ""
    say(f"The index uses {report.model}. Embedded {counted(report.embedded, 'picture')}{previews}.")
    if methods := ", ".join(report.untrained):
        say(f"warning: these were trained with the old model, so train them again: {methods}")
    if as_json:
        print_json(report)
