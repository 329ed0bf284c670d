"""The commands and their options. Heavy modules load inside them, so that --help is quick."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import intently
from intently.cli.terminal import ProgressBar, say
from intently.core.columns import Columns
from intently.core.errors import BusyError, IntentlyError
from intently.encoding.recipes import DEFAULT_RECIPE, RECIPES

if TYPE_CHECKING:
    from intently.index import Index

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _option(name: str, metavar: str, help: str, **more: Any) -> Any:
    return Option(name, metavar=metavar, help=help, **more)


IndexPath = Annotated[
    str | None,
    _option("--index", "DIR", "The index. By default $INTENTLY_INDEX, or one in your data folder."),
]
ModelName = Annotated[
    str | None, _option("--model", "NAME", "A SigLIP checkpoint's name or folder, for a new index.")
]
RecipeName = Annotated[
    str,
    _option(
        "--recipe", "NAME", f"From fastest to most exact: {', '.join(RECIPES)}.", envvar="INTENTLY_RECIPE"
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"intently {intently.__version__}")
        raise typer.Exit


@app.callback()
def _common(
    context: typer.Context,
    index: IndexPath = None,
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Search your pictures by words and by example."""
    context.default_map = {context.invoked_subcommand or "": {"index": index}}


@app.command()
def add(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", help="Folders, files and tables.")],
    text: Annotated[list[str] | None, _option("--text", "COLUMNS", "Search only these columns.")] = None,
    private: Annotated[
        list[str] | None, _option("--private", "COLUMNS", "Never search or show these.")
    ] = None,
    date: Annotated[str | None, _option("--date", "COLUMN", "The picture's date.")] = None,
    link: Annotated[str | None, _option("--link", "COLUMN", "The link to your record.")] = None,
    key: Annotated[str | None, _option("--key", "COLUMN", "Your id. Results are one for each.")] = None,
    path: Annotated[str | None, _option("--path-column", "COLUMN", "What names each row's picture.")] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    as_json: AsJson = False,
    index: IndexPath = None,
    model: ModelName = None,
    recipe: RecipeName = DEFAULT_RECIPE,
) -> None:
    """Index folders, files and manifests.

    Only what changed is read. A table (CSV, TSV or JSON Lines) that is named with a folder is joined to its
    files. Column roles are remembered; separate several columns with commas.
    """
    from intently.cli import output

    columns = Columns(_names(text), _names(private), date, link, key, path, day_first)
    with _opened(index, model=model, recipe=recipe) as opened:
        report = opened.add(*sources, columns=columns)
    output.tell_report(report)
    if as_json:
        output.print_json(report)


@app.command()
def search(
    words: Annotated[
        list[str] | None,
        Argument(metavar="[WORDS]...", help='Words, "a phrase" to require, -word to exclude.'),
    ] = None,
    within: Annotated[
        list[str] | None, _option("--in", "SOURCE", "Add this source, and search only there.")
    ] = None,
    like: Annotated[list[str] | None, _option("--like", "PICTURE", "A file or id to move toward.")] = None,
    unlike: Annotated[
        list[str] | None, _option("--unlike", "PICTURE", "A file or id to move away from.")
    ] = None,
    where: Annotated[list[str] | None, _option("--where", "FILTER", "Such as date=2019..2021.")] = None,
    method: Annotated[
        str, _option("--method", "NAME", "One of those that `intently methods` lists.")
    ] = "auto",
    limit: Annotated[int, Option("--limit", "-n", metavar="N", help="How many results to show.")] = 20,
    offset: Annotated[int, _option("--offset", "N", "How many results to pass over.")] = 0,
    matches: Annotated[bool, Option("--matches", help="Leave out weak results.")] = False,
    as_json: AsJson = False,
    paths: Annotated[bool, Option("--paths", help="Print bare paths.")] = False,
    null: Annotated[bool, Option("--null", "-0", help="Print bare paths, each ended by NUL.")] = False,
    sheet: Annotated[
        Path | None, _option("--sheet", "FILE", "Write a contact sheet: .jpg, .png or .html.")
    ] = None,
    index: IndexPath = None,
    model: ModelName = None,
    recipe: RecipeName = DEFAULT_RECIPE,
) -> None:
    """Find pictures by words, by example, or by both."""

    from intently.cli import output, sheets

    if as_json and (paths or null):
        raise IntentlyError("choose either --json or bare paths")
    if sheet:
        sheets.check_target(sheet)
    query = " ".join(word.strip() for word in words or ())
    sources = within or []
    liked, disliked = ([_example(text) for text in texts or ()] for texts in (like, unlike))
    with _opened(index, model=model, recipe=recipe, create=bool(sources)) as opened:
        if sources:
            try:
                output.tell_report(opened.add(*sources), only_news=True)
            except BusyError:
                say("warning: another process is writing the index, so this searches what is there now")
        results = opened.search(
            query,
            like=liked,
            unlike=disliked,
            where=[*(where or ()), *(f"in={source}" for source in sources)],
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
def status(
    skipped: Annotated[bool, Option("--skipped", help="List the skipped files, with reasons.")] = False,
    as_json: AsJson = False,
    index: IndexPath = None,
) -> None:
    """Show what the index holds."""
    from intently.cli import output

    with _opened(index, create=False) as opened:
        found = opened.status()
    if as_json:
        output.print_json(found)
    else:
        output.print_status(found, skipped)


@app.command()
def remove(
    targets: Annotated[
        list[str], Argument(metavar="TARGET...", help="Sources, folders, files or picture ids.")
    ],
    index: IndexPath = None,
) -> None:
    """Take pictures out of the index.

    Your files are not touched. What is removed from inside a source returns when that source is added again.
    """
    from intently.cli import output

    with _opened(index, create=False) as opened:
        removed = opened.remove(*targets)
    say(f"Removed {output.counted(removed, 'entry', 'entries')} from the index.")


@app.command()
def methods() -> None:
    """List the ranking methods, and what each needs."""
    from intently.ranking import METHODS

    for method in METHODS.values():
        print(
            f"{method.name:<9}{method.summary}", *(f"needs {need.value}" for need in method.needs), sep="; "
        )


@contextmanager
def _opened(path: str | None, **options: Any) -> Iterator["Index"]:
    from intently.index import Index

    with ProgressBar() as bar, Index(path, progress=bar.show, **options) as index:
        yield index


def _names(values: list[str] | None) -> list[str] | None:
    return None if values is None else [name.strip() for value in values for name in value.split(",")]


def _example(text: str) -> str | Path:
    """What could be an id, and is no file, is an id."""
    is_id = text.startswith("unread-") or (text and not text.lower().strip("0123456789abcdef"))
    return text if is_id and not os.path.exists(text) else Path(text)
