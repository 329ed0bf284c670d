"""The commands that search, group and export."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import argument, option

from intently.cli import output
from intently.cli.options import (
    Asked,
    allow_host_option,
    asking,
    examples,
    flag,
    index_option,
    json_flag,
    method_option,
    model_options,
    opened,
    refreshed,
    repeatable,
    sheet_option,
    steering,
)
from intently.cli.starting import hurrying
from intently.cli.terminal import say
from intently.core.display.text import harmless
from intently.core.errors import IntentlyError
from intently.core.results import SORTS, sections_of, tiles_of

if TYPE_CHECKING:
    from intently.index import Index


@click.command()
@asking
@steering
@method_option
@option("--sort", type=click.Choice(SORTS), default=SORTS[0], help="The order of the matches.")
@option("--limit", "-n", metavar="N", default=20, show_default=True, help="How many results to show.")
@option("--offset", metavar="N", default=0, help="How many results to pass over.")
@flag("--matches", help="Leave out weak results.")
@flag("--explain", help="Say why each result is there.")
@json_flag
@flag("--paths", help="Print bare paths.")
@flag("--null", "-0", help="Print bare paths, each ended by NUL.")
@sheet_option
@index_option
@model_options
def search(
    asked: Asked,
    intent: dict[str, Any],
    method: str,
    sort: str,
    limit: int,
    offset: int,
    matches: bool,
    explain: bool,
    as_json: bool,
    paths: bool,
    null: bool,
    sheet: Path | None,
    **settings: Any,
) -> None:
    """Find pictures by words, by example, or by both.

    A "quoted phrase" must be in a picture's text, and -word excludes. With no words and no example, it lists
    the pictures.
    """
    if as_json and (paths or null):
        raise IntentlyError("choose either --json or bare paths")
    if sheet:
        from intently.cli import sheets

        sheets.check_target(sheet)
    with _searched(asked, method, settings) as index:
        results = index.search(
            asked.query, method=method, sort=sort, limit=limit, offset=offset, explain=explain, **intent
        )
    if matches:
        results = replace(results, hits=tuple(hit for hit in results if hit.is_match))
    if sheet:
        sheets.write(sheet, sections_of(results, offset), asked.query)
    output.tell_notes(results, intent["concept"] is None)
    if as_json:
        output.print_json(results)
    elif paths or null:
        output.print_paths(results, b"\0" if null else b"\n")
    else:
        output.print_table(results, offset)


@click.command()
@asking
@method_option
@option(
    "--limit",
    "-n",
    metavar="N",
    default=10,
    show_default=True,
    help="The hits of each sense, in JSON or on a sheet.",
)
@option("--from", "listing", metavar="FILE", help="Group these candidates, as for rerank. - is stdin.")
@json_flag
@sheet_option
@allow_host_option
@index_option
@model_options
def senses(
    asked: Asked,
    method: str,
    limit: int,
    listing: str | None,
    as_json: bool,
    sheet: Path | None,
    **settings: Any,
) -> None:
    """Group a query's matches by what they mean. Pass a sense's name to search or export."""
    if listing:
        if sheet or asked.where:
            raise IntentlyError("--from cannot be used with --sheet, --in or --where")
        from intently.cli.rerank import group_listed

        group_listed(asked, method, listing, as_json, settings)
        return
    if sheet:
        from intently.cli import sheets

        sheets.check_target(sheet)
    with _searched(asked, method, settings) as index:
        found = index.senses(asked.query, like=asked.like, where=asked.where, method=method, limit=limit)
    if sheet:
        sheets.write(sheet, sections_of(found), asked.query)
    if not found:
        say("No good match.")
    if as_json:
        output.print_json(found)
    else:
        output.print_senses(found)


@click.command()
@asking
@steering
@option(
    "--to",
    "target",
    metavar="TARGET",
    required=True,
    help="A new .csv, .tsv, .jsonl or .npz file, or a folder.",
)
@method_option
@flag("--no-copies", help="Leave out near-copies of better matches.")
@json_flag
@index_option
@model_options
def export(
    asked: Asked,
    intent: dict[str, Any],
    target: str,
    method: str,
    no_copies: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Write out every match: as a manifest, as vectors (.npz), or as copied files.

    With no words and no example, every picture that passes the filters is a match.
    """
    with refreshed(asked.sources, **settings) as index:
        report = index.export(target, asked.query, method=method, copies=not no_copies, **intent)
    output.tell_export(report)
    if as_json:
        output.print_json(report)


@click.command()
@argument("keywords", metavar="[KEYWORD]...", nargs=-1)
@option("--file", metavar="FILE", help="More keywords, one to a line.")
@flag("--regions", help="Keep every picture's local features, so that --box finds small objects anywhere.")
@index_option
def prepare(keywords: tuple[str, ...], file: str | None, regions: bool, path: str | None) -> None:
    """Do slow work ahead: learn keywords' signatures for the signature methods, or prepare for --box."""
    from intently.core.files import read_text

    lines = read_text(file).splitlines() if file else []
    wanted = [keyword.strip() for keyword in (*keywords, *lines) if keyword.strip()]
    if not (wanted or regions):
        raise IntentlyError("name some keywords, a --file of them, or --regions")
    with opened(path, create=False) as index:
        if regions:
            say(f"Prepared {output.counted(index.prepare_regions(), 'more picture')} for --box.")
        learned = index.prepare(*wanted) if wanted else {}
    for keyword, classes in learned.items():
        print(harmless(f"{keyword}: {', '.join(classes)}"))


@click.command()
@asking
@repeatable("--unlike", metavar="PICTURE", help="A file or id to which the answer was no.")
@repeatable("--skip", metavar="ID", help="A picture not to ask about.")
@method_option
@option("--limit", "-n", metavar="N", default=5, show_default=True, help="How many to ask about.")
@json_flag
@sheet_option
@index_option
@model_options
def questions(
    asked: Asked,
    unlike: tuple[str, ...],
    skip: tuple[str, ...],
    method: str,
    limit: int,
    as_json: bool,
    sheet: Path | None,
    **settings: Any,
) -> None:
    """List the pictures whose yes or no would tell most about a search. Answer with --like and --unlike."""
    if sheet:
        from intently.cli import sheets

        sheets.check_target(sheet)
    with refreshed(asked.sources, **settings) as index:
        hits = index.questions(
            asked.query,
            like=asked.like,
            unlike=examples(unlike),
            skip=skip,
            where=asked.where,
            method=method,
            limit=limit,
        )
    if sheet:
        sheets.write(sheet, [("Is this what you mean?", tiles_of(hits))], asked.query)
    if as_json:
        output.print_json(hits)
    else:
        output.print_questions(hits)


@contextmanager
def _searched(asked: Asked, method: str, settings: dict[str, Any]) -> Iterator["Index"]:
    """Open the index for one search. Another method may have no use for the model."""
    first = asked.query if method == "auto" else ""
    pace = nullcontext() if asked.sources else hurrying()  # indexing may take long
    with pace, refreshed(asked.sources, first_query=first, **settings) as index:
        yield index
