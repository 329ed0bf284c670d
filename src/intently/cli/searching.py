"""The commands that search, group and export."""

from dataclasses import replace
from pathlib import Path
from typing import Any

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
    sense_option,
    sheet_option,
    unlike_option,
)
from intently.cli.rerank import group_listed
from intently.cli.terminal import harmless, say
from intently.core.errors import IntentlyError
from intently.core.results import SORTS


@click.command()
@asking
@unlike_option
@sense_option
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
    unlike: tuple[str, ...],
    sense: tuple[str, ...],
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

    A "quoted phrase" must be in a picture's text, and -word excludes.
    """
    if as_json and (paths or null):
        raise IntentlyError("choose either --json or bare paths")
    if sheet:
        from intently.cli import sheets

        sheets.check_target(sheet)
    with refreshed(asked.sources, **settings) as index:
        results = index.search(
            asked.query,
            like=asked.like,
            unlike=examples(unlike),
            sense=sense,
            where=asked.where,
            method=method,
            sort=sort,
            limit=limit,
            offset=offset,
            explain=explain,
        )
    if matches:
        results = replace(results, hits=tuple(hit for hit in results if hit.is_match))
    if sheet:
        sheets.write(sheet, sheets.of_results(results, offset), asked.query)
    output.tell_notes(results)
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
        group_listed(asked, method, listing, as_json, settings)
        return
    if sheet:
        from intently.cli import sheets

        sheets.check_target(sheet)
    with refreshed(asked.sources, **settings) as index:
        found = index.senses(asked.query, like=asked.like, where=asked.where, method=method, limit=limit)
    if sheet:
        sheets.write(sheet, sheets.of_senses(found), asked.query)
    if not found:
        say("No good match.")
    if as_json:
        output.print_json(found)
    else:
        output.print_senses(found)


@click.command()
@asking
@option(
    "--to",
    "target",
    metavar="TARGET",
    required=True,
    help="A new .csv, .tsv, .jsonl or .npz file, or a folder.",
)
@unlike_option
@sense_option
@method_option
@flag("--no-copies", help="Leave out near-copies of better matches.")
@json_flag
@index_option
@model_options
def export(
    asked: Asked,
    target: str,
    unlike: tuple[str, ...],
    sense: tuple[str, ...],
    method: str,
    no_copies: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Write out every match: as a manifest, as vectors (.npz), or as copied files.

    With no words and no example, every picture that passes the filters is a match.
    """
    with refreshed(asked.sources, **settings) as index:
        report = index.export(
            target,
            asked.query,
            like=asked.like,
            unlike=examples(unlike),
            sense=sense,
            where=asked.where,
            method=method,
            copies=not no_copies,
        )
    output.tell_export(report)
    if as_json:
        output.print_json(report)


@click.command()
@argument("keywords", metavar="[KEYWORD]...", nargs=-1)
@option("--file", metavar="FILE", help="More keywords, one to a line.")
@index_option
def prepare(keywords: tuple[str, ...], file: str | None, path: str | None) -> None:
    """Learn keywords' signatures now, and not on their first use. Only the signature methods need them."""
    from intently.core.files import read_text

    lines = read_text(file).splitlines() if file else []
    if not (wanted := [keyword.strip() for keyword in (*keywords, *lines) if keyword.strip()]):
        raise IntentlyError("name some keywords, or a --file of them")
    with opened(path, create=False) as index:
        learned = index.prepare(*wanted)
    for keyword, classes in learned.items():
        print(harmless(f"{keyword}: {', '.join(classes)}"))


@click.command()
def methods() -> None:
    """List the methods that rank and that group, and what each needs."""
    from intently.ranking import GROUPERS, METHODS

    width = max(map(len, METHODS)) + 2
    for heading, known in (("For search and export", METHODS), ("For senses", GROUPERS)):
        print(f"{heading}:")
        for method in known.values():
            needs = [f"needs {' and '.join(need.value for need in method.needs)}"] if method.needs else []
            options = (f"option {name}: {each.expects}" for name, each in method.options.items())
            print(f"  {method.name:<{width}}{method.summary}", *needs, *options, sep="; ")
