"""The app, and the commands that keep the index. Heavy modules load late, so that --help is quick."""

from typing import Any

import click
from click import argument

import intently
from intently.cli import output
from intently.cli.help import Group
from intently.cli.options import (
    adding_options,
    flag,
    index_option,
    json_flag,
    model_options,
    opened,
    ray_option,
)
from intently.cli.starting import Commands
from intently.cli.terminal import say

_ELSEWHERE = Commands(
    {name: name for name in ("serve", "suggest", "rerank", "duplicates", "insights", "evaluate", "train")}
    | {"classify": "classify", "methods": "methods", "concept": "concepts", "learn": "logs", "log": "logs"}
    | dict.fromkeys(("search", "senses", "questions", "export", "prepare"), "searching")
    | dict.fromkeys(("snapshot", "restore"), "snapshots")
    | {name: name for name in ("check", "reembed", "model", "completion")}
)


@click.group(
    cls=Group,
    commands=_ELSEWHERE,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@index_option
@click.version_option(intently.__version__, message="%(prog)s %(version)s")
@click.pass_context
def app(context: click.Context, path: str | None) -> None:
    """Search your pictures by words and by example."""
    context.default_map = {context.invoked_subcommand or "": {"path": path}}


@app.command()
@argument("sources", metavar="[SOURCE]...", nargs=-1)
@adding_options
@ray_option
@json_flag
@index_option
@model_options
def add(
    sources: tuple[str, ...], options: dict[str, Any], ray: str | None, as_json: bool, **settings: Any
) -> None:
    """Index folders, tables, sites and archives, or refresh all that are known.

    Only what changed is read. A table that is named with a folder is joined to its files. Options are
    remembered for each source; separate several columns with commas.
    """
    with opened(**settings, create=bool(sources)) as index:
        report = index.add(*sources, ray=ray, **options)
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
@flag(
    "--quick",
    help="Do not rewrite the catalogue, which is slow if it is large. Rare traces stay until a remove "
    "without this.",
)
@index_option
def remove(targets: tuple[str, ...], quick: bool, path: str | None) -> None:
    """Take sources, paths, URLs or picture ids out of the index.

    Your files are not touched. What is removed from inside a source returns with its next refresh;
    hide it instead.
    """
    with opened(path, create=False) as index:
        removed = index.remove(*targets, quick=quick)
    say(f"Removed {output.counted(removed, 'entry', 'entries')} from the index.")


@app.command()
@argument("targets", metavar="TARGET...", nargs=-1, required=True)
@index_option
def hide(targets: tuple[str, ...], path: str | None) -> None:
    """Keep pictures out of every search, now and after every refresh.

    A target is a picture's id, a path or URL with all below it, or COLUMN=VALUE. A picture that is hidden in
    one place is hidden in all.
    """
    with opened(path, create=False) as index:
        hidden = index.hide(*targets)
    say(f"Hid {output.counted(hidden, 'picture')}. The rules are listed by: intently status")


@app.command()
@argument("targets", metavar="TARGET...", nargs=-1, required=True)
@index_option
def unhide(targets: tuple[str, ...], path: str | None) -> None:
    """Show hidden pictures again."""
    with opened(path, create=False) as index:
        shown, rules = index.unhide(*targets), index.status().hidden
    left = f" Still in force: {output.counted(len(rules), 'rule')}." if rules else ""
    say(f"Unhid {output.counted(shown, 'picture')}.{left}")
