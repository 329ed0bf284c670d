"""Re-ranking and grouping another engine's results."""

import sys
from dataclasses import replace
from typing import Any

import click
from click import argument, option

from intently.cli import output
from intently.cli.options import (
    Asked,
    allow_host_option,
    attribute_option,
    concept_option,
    flag,
    index_option,
    json_flag,
    limit_option,
    method_option,
    model_options,
    opened,
    repeatable,
)
from intently.cli.terminal import say
from intently.core.display.text import harmless


@click.command()
@argument("query")
@argument("given", metavar="[CANDIDATE]...", nargs=-1)
@option("--from", "listing", metavar="FILE", help="Read the candidates from this file, and not from stdin.")
@repeatable("--like", metavar="PICTURE", help="A file, URL or id to move toward.")
@repeatable("--unlike", metavar="PICTURE", help="A file, URL or id to move away from.")
@attribute_option
@concept_option
@method_option
@limit_option("Show only the best.")
@flag("--matches", help="Leave out weak results.")
@json_flag
@allow_host_option
@index_option
@model_options
def rerank(
    query: str,
    given: tuple[str, ...],
    listing: str | None,
    like: tuple[str, ...],
    unlike: tuple[str, ...],
    attributes: tuple[str, ...],
    concept: str | None,
    method: str,
    limit: int | None,
    matches: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Re-order another engine's results, given best first, and print them as they came.

    A candidate is a file, a URL, a text or a manifest's id. In a list, each line is one of those, or a JSON
    object with id, image or text.
    """
    from intently.cli.lists import read_list

    lines, candidates = read_list(given, listing)
    with opened(**settings) as index:
        ranked = index.rerank(
            query,
            candidates,
            like=like,
            unlike=unlike,
            attributes=list(attributes),
            concept=concept,
            method=method,
        )
    unseen = [each for each in ranked if each.problem]
    output.tell_some(
        [f"warning: {lines[each.index][:200]} kept its place: {each.problem}" for each in unseen]
    )
    if unseen and len(unseen) == len(ranked) and not any("/" in line for line in lines):
        say(output.KEY_ADVICE)
    shown = [each for each in ranked if each.is_match or not matches][:limit]
    if as_json:
        output.print_json([replace(each, candidate=lines[each.index]) for each in shown])
    else:
        sys.stdout.buffer.writelines(
            f"{lines[each.index]}\n".encode(errors="surrogateescape") for each in shown
        )
        sys.stdout.flush()


def group_listed(asked: Asked, method: str, listing: str, as_json: bool, settings: dict[str, Any]) -> None:
    from intently.cli.lists import read_list

    lines, candidates = read_list((), listing)
    with opened(**settings) as index:
        senses = index.senses(asked.query, candidates, like=asked.like, method=method)
    if not senses:
        say("No good match.")
    if as_json:
        output.print_json(senses)
    else:
        for sense in senses:
            print(
                *(harmless(sense.name) + "\t" + harmless(lines[each.index]) for each in sense.hits), sep="\n"
            )
