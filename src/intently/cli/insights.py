"""The insights command."""

from collections.abc import Iterator

import click
from click import argument, option

from intently.cli.options import index_option, json_flag, opened
from intently.cli.output import counted, print_json
from intently.cli.rows import aligned
from intently.cli.terminal import say
from intently.core.display.text import harmless
from intently.core.insights import Curve, Insights, LoggedQuery

_QUERY_CHARS, _ID_CHARS = 60, 10
_PICTURES = 3
_POSITIONS = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 60)


@click.command()
@argument("words", metavar="[QUERY]", nargs=-1)
@option("--days", metavar="N", type=int, help="Count only the last N days.")
@option("--limit", "-n", metavar="N", default=20, show_default=True, help="The queries in each list.")
@json_flag
@index_option
def insights(words: tuple[str, ...], days: int | None, limit: int, as_json: bool, path: str | None) -> None:
    """Show what people search for, what they miss, and what they mean.

    Name a query to see its own figures and goals.
    """
    with opened(path, create=False) as index:
        found = index.insights(*[" ".join(words)] if words else [], days=days, limit=limit)
        is_on = index.log.is_on
    if not is_on:
        say("Logging is off.")
    if as_json:
        print_json(found)
    elif found.first:
        print(*_blocks(found, is_whole=not words), sep="\n\n")
    else:
        when = f" in the last {counted(days, 'day')}" if days else ""
        say(f"The log has no searches{' for that' if words else ''}{when}.")


def _blocks(found: Insights, is_whole: bool) -> Iterator[str]:
    yield (
        f"{counted(found.searches, 'search', 'searches')}, {counted(found.clicks, 'click')} and "
        f"{counted(found.clients, 'client')}, from {found.first!s:.10} to {found.last!s:.10}."
    )
    lists = {"Top queries" if is_whole else "Query": found.top}
    lists |= {"With no match": found.without_match, "With no click": found.without_click}
    for heading, queries in lists.items():
        if queries:
            yield aligned([[heading, "clients", "searches", "clicks", "click rate"], *map(_row, queries)])
    for query in found.top:
        if query.goals:
            yield "\n".join(map(harmless, _goals(query)))
    if is_whole and found.position_bias:
        depth = max(len(curve.chances) for curve in found.position_bias)
        positions = [each for each in _POSITIONS if each <= depth]
        header = ["Looked at, by position", *map(str, positions)]
        yield aligned([header, *(_chances(curve, positions) for curve in found.position_bias)])


def _row(query: LoggedQuery) -> list[str]:
    rate = "-" if query.click_rate is None else f"{query.click_rate:.0%}"
    return [_short(query.text), f"{query.clients:,}", f"{query.searches:,}", f"{query.clicks:,}", rate]


def _goals(query: LoggedQuery) -> Iterator[str]:
    yield f"Goals of {_short(query.text)}"
    for goal in query.goals:
        yield f"{goal.share:>5.0%}  {_short(goal.name)}"
        for hit in goal.pictures[:_PICTURES]:
            yield f"{'':9}{hit.id[:_ID_CHARS]}  {hit.location}" + (f"  [{hit.key}]" if hit.key else "")


def _chances(curve: Curve, positions: list[int]) -> list[str]:
    layout = {0: "unknown layout", 1: "list"}.get(curve.columns, f"grid of {curve.columns}")
    cells = (f"{curve.chances[at - 1]:.2f}" if at <= len(curve.chances) else "" for at in positions)
    return [f"{layout} ({'measured' if curve.is_measured else 'assumed'})", *cells]


def _short(text: str) -> str:
    return text if len(text) <= _QUERY_CHARS else text[: _QUERY_CHARS - 1] + "…"
