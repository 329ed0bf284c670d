"""The commands and their options. Heavy modules load inside them, so that --help is quick."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import argument, option

import intently
from intently.cli import output
from intently.cli.options import flag, index_option, inside, json_flag, model_options, opened, repeatable
from intently.cli.terminal import say
from intently.core.columns import Columns
from intently.core.errors import BusyError, IntentlyError
from intently.core.results import UNREAD_ID_PREFIX

if TYPE_CHECKING:
    from intently.index import Index


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@index_option
@click.version_option(intently.__version__, message="%(prog)s %(version)s")
@click.pass_context
def app(context: click.Context, path: str | None) -> None:
    """Search your pictures by words and by example."""
    context.default_map = {context.invoked_subcommand or "": {"path": path}}


@app.command()
@argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@repeatable("--text", metavar="COLUMNS", help="Search only these columns.")
@repeatable("--private", metavar="COLUMNS", help="Never search or show these columns.")
@option("--date", metavar="COLUMN", help="The picture's date.")
@option("--link", metavar="COLUMN", help="The link to your record.")
@option("--key", metavar="COLUMN", help="Your own id. Results are one for each.")
@option("--path-column", metavar="COLUMN", help="What names each row's picture.")
@option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024.")
@json_flag
@index_option
@model_options
def add(
    sources: tuple[str, ...],
    text: tuple[str, ...],
    private: tuple[str, ...],
    date: str | None,
    link: str | None,
    key: str | None,
    path_column: str | None,
    day_first: bool | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Index folders, files and manifests.

    Only what changed is read. A table (CSV, TSV or JSON Lines) that is named with a folder is joined to its
    files. Column roles are remembered; separate several columns with commas.
    """
    columns = Columns(_names(text), _names(private), date, link, key, path_column, day_first)
    with opened(**settings) as index:
        report = index.add(*sources, columns=columns)
    output.tell_report(report)
    if as_json:
        output.print_json(report)


@app.command()
@argument("words", nargs=-1)
@repeatable("--in", "sources", metavar="SOURCE", help="Add this source, and search only there.")
@repeatable("--like", metavar="PICTURE", help="A file or id to move toward.")
@repeatable("--unlike", metavar="PICTURE", help="A file or id to move away from.")
@repeatable("--where", metavar="FILTER", help="Such as date=2019..2021, width>=2000 or COLUMN=VALUE.")
@option("--method", metavar="NAME", default="auto", help="One of those that `intently methods` lists.")
@option("--limit", "-n", metavar="N", default=20, show_default=True, help="How many results to show.")
@option("--offset", metavar="N", default=0, help="How many results to pass over.")
@flag("--matches", help="Leave out weak results.")
@json_flag
@flag("--paths", help="Print bare paths.")
@flag("--null", "-0", help="Print bare paths, each ended by NUL.")
@option("--sheet", metavar="FILE", type=Path, help="Write a contact sheet: .jpg, .png or .html.")
@index_option
@model_options
def search(
    words: tuple[str, ...],
    sources: tuple[str, ...],
    like: tuple[str, ...],
    unlike: tuple[str, ...],
    where: tuple[str, ...],
    method: str,
    limit: int,
    offset: int,
    matches: bool,
    as_json: bool,
    paths: bool,
    null: bool,
    sheet: Path | None,
    **settings: Any,
) -> None:
    """Find pictures by words, by example, or by both.

    A "quoted phrase" must be in a picture's text, and -word excludes.
    """
    if as_json and (paths or null):
        raise IntentlyError("choose either --json or bare paths")
    if sheet:
        from intently.cli import sheets

        sheets.check_target(sheet)
    query = " ".join(word.strip() for word in words)
    with opened(**settings, create=bool(sources)) as index:
        if sources:
            _refresh(index, sources)
        results = index.search(
            query,
            like=[_example(text) for text in like],
            unlike=[_example(text) for text in unlike],
            where=[*where, *inside(sources)],
            method=method,
            limit=limit,
            offset=offset,
        )
    if matches:
        results = replace(results, hits=tuple(hit for hit in results if hit.is_match))
    if sheet:
        sheets.write(sheet, results, query, offset)
    output.tell_notes(results)
    if as_json:
        output.print_json(results)
    elif paths or null:
        output.print_paths(results, b"\0" if null else b"\n")
    else:
        output.print_table(results, offset)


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


@app.command()
def methods() -> None:
    """List the ranking methods, and what each needs."""
    from intently.ranking import METHODS

    for method in METHODS.values():
        needs = (f"needs {need.value}" for need in method.needs)
        print(f"{method.name:<9}{method.summary}", *needs, sep="; ")


def _refresh(index: "Index", sources: tuple[str, ...]) -> None:
    try:
        output.tell_report(index.add(*sources), only_news=True)
    except BusyError:
        say("warning: another process is writing the index, so this searches what is there now")


def _names(values: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for value in values for name in value.split(",")] if values else None


def _example(text: str) -> str | Path:
    """What could be an id, and is no file, is an id."""
    is_id = text.startswith(UNREAD_ID_PREFIX) or (text and not text.lower().strip("0123456789abcdef"))
    return text if is_id and not os.path.exists(text) else Path(text)
