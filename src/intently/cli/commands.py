"""The app, and the commands that keep the index. Heavy modules load late, so that --help is quick."""

from typing import Any

import click
from click import argument

import intently
from intently.cli import output
from intently.cli.duplicates import duplicates
from intently.cli.evaluate import evaluate
from intently.cli.options import (
    column_options,
    flag,
    index_option,
    json_flag,
    model_options,
    opened,
)
from intently.cli.rerank import rerank
from intently.cli.searching import export, methods, prepare, search, senses
from intently.cli.serve import serve
from intently.cli.terminal import say
from intently.core.columns import Columns


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@index_option
@click.version_option(intently.__version__, message="%(prog)s %(version)s")
@click.pass_context
def app(context: click.Context, path: str | None) -> None:
    """Search your pictures by words and by example."""
    context.default_map = {context.invoked_subcommand or "": {"path": path}}


@app.command()
@argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@column_options
@json_flag
@index_option
@model_options
def add(sources: tuple[str, ...], columns: Columns, as_json: bool, **settings: Any) -> None:
    """Index folders, files and manifests.

    Only what changed is read. A table (CSV, TSV or JSON Lines) that is named with a folder is joined to its
    files. Column roles are remembered; separate several columns with commas.
    """
    with opened(**settings) as index:
        report = index.add(*sources, columns=columns)
    output.tell_report(report)
    if as_json:
        output.print_json(report)


@app.command()
@flag("--skipped", help="List the skipped files, with reasons.")
@json_flag
@index_option
def status(skipped: bool, as_json: bool, path: str | None) -> None:
    """Show what the index holds."""
    with opened(path, create=False) as index:
        found = index.status()
    if as_json:
        output.print_json(found)
    else:
        output.print_status(found, skipped)


@app.command()
@argument("targets", metavar="TARGET...", nargs=-1, required=True)
@index_option
def remove(targets: tuple[str, ...], path: str | None) -> None:
    """Take sources, folders, files or picture ids out of the index.

    Your files are not touched. What is removed from inside a source returns when that source is added again.
    """
    with opened(path, create=False) as index:
        removed = index.remove(*targets)
    say(f"Removed {output.counted(removed, 'entry', 'entries')} from the index.")


for command in (serve, search, senses, rerank, export, duplicates, evaluate, prepare, methods):
    app.add_command(command)
