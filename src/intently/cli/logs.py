"""The commands that import the click log, export it, and keep it private."""

import click

from intently.cli.help import Group
from intently.cli.options import flag, index_option, json_flag, opened, repeatable
from intently.cli.output import KEY_ADVICE, counted, print_json
from intently.cli.snapshots import visits_option
from intently.cli.terminal import say
from intently.core.reports import LearnReport, LogStatus
from intently.core.visits import columns_in

_KINDS = {
    "broken": "that could not be read",
    "forgotten": "of clients that were forgotten",
    "not shown": "with a picture that its search did not show",
    "no query": "without a query",
    "too old": "older than the retention",
    "unknown picture": "with an unknown picture",
}


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@repeatable("--column", "columns", metavar="ROLE=NAME", help="A table's column, by its name or number.")
@json_flag
@index_option
def learn(logs: tuple[str, ...], columns: tuple[str, ...], as_json: bool, path: str | None) -> None:
    """Learn from click logs: UBI, Metarank's events, or tables.

    A log is a file, a folder of files, a read-only server's folder of visits, or - for standard input. What
    was imported before counts once. The roles of columns are query, item, clicks, position, visit, client,
    time and action.
    """
    with opened(path, create=False) as index:
        report = index.learn(*logs, columns=columns_in(columns))
    _tell_report(report)
    if as_json:
        print_json(report)


@click.group(cls=Group, invoke_without_command=True)
@json_flag
@index_option
@click.pass_context
def log(context: click.Context, as_json: bool, path: str | None) -> None:
    """Show the click log's state, or export it, turn it off, or forget."""
    context.default_map = {context.invoked_subcommand or "": {"path": path}}
    if not context.invoked_subcommand:
        with opened(path, create=False) as index:
            status = index.log.status()
        (print_json if as_json else _print_status)(status)


@log.command()
@index_option
def on(path: str | None) -> None:
    """Record searches and clicks."""
    with opened(path, create=False) as index:
        index.log.configure(on=True)
    say("Searches and clicks are recorded.")


@log.command()
@index_option
def off(path: str | None) -> None:
    """Stop recording searches and clicks."""
    with opened(path, create=False) as index:
        index.log.configure(on=False)
    say("Nothing more is recorded. What the log holds is still used; to delete it: intently log forget --all")


@log.command()
@click.argument("days", type=int)
@index_option
def keep(days: int, path: str | None) -> None:
    """Keep visits for this many days, and delete older ones now."""
    with opened(path, create=False) as index:
        before = index.log.status().visits
        index.log.configure(retention_days=days)
        gone = max(before - index.log.status().visits, 0)
    say(f"Visits are kept for {counted(days, 'day')}. Deleted {counted(gone, 'older visit')}.")


@log.command()
@click.argument("client", required=False)
@flag("--all", "everything", help="Forget every visit.")
@index_option
def forget(client: str | None, everything: bool, path: str | None) -> None:
    """Delete a client's visits, and all that was learned from them."""
    if bool(client) == everything:
        raise click.UsageError("give either a client's id or --all")
    with opened(path, create=False) as index:
        count = index.log.forget(client) if client else index.log.forget_all()
        say(f"Forgot {counted(count, 'visit')}.")
        if index.is_read_only:
            say("Only this machine's visits were reached. The snapshot and the main index have their own.")
        elif index.log.has_snapshots:
            say("Snapshots still hold what they were taken with: take a new one, and delete the older ones.")
            if everything:
                say("Forget all on each read-only server too, or `learn` will bring its visits back.")


@log.command()
@click.argument("file")
@visits_option
@index_option
def export(file: str, visits: str | None, path: str | None) -> None:
    """Write the log as UBI JSON lines, to a file or to - for standard output."""
    with opened(path, create=False, visits=visits) as index:
        count = index.log.export(file)
    say(f"Exported {counted(count, 'visit')}.")


def _tell_report(report: LearnReport) -> None:
    for skipped in report.skipped:
        say(f"Skipped {counted(skipped.count, 'line')} {_KINDS[skipped.kind]}:")
        for example in skipped.examples:
            say(f"  {example.location}: {example.reason}")
        if skipped.count > len(skipped.examples):
            say(f"  and {skipped.count - len(skipped.examples):,} more")
        if skipped.kind == "unknown picture" and not report.events:
            say(KEY_ADVICE)
    if report.ignored:
        say(f"Ignored: {', '.join(f'{kind} ({count:,})' for kind, count in report.ignored.items())}")
    for warning in report.warnings:
        say(f"warning: {warning}")
    news = f"{counted(report.visits, 'new visit')} and {counted(report.events, 'new event')}"
    say(f"Read {counted(report.lines, 'line')}, and learned from {news}.")


def _print_status(status: LogStatus) -> None:
    span = f", from {status.first[:10]} to {status.last[:10]}" if status.first and status.last else ""
    print(
        f"Logging    {'on' if status.is_on else 'off'}",
        f"Retention  {counted(status.retention_days, 'day')}",
        f"Visits     {status.visits:,}{span}",
        f"Events     {status.events:,}",
        f"Queries    {status.queries:,}",
        f"Clients    {status.clients:,}",
        sep="\n",
    )
