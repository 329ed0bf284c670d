"""The commands that take a snapshot, and that make an index of one."""

import click
from click import argument, option

from intently.cli.options import bounded, index_option, opened, working
from intently.cli.terminal import progress_line, say

visits_option = option(
    "--visits",
    metavar="DIR",
    help="Where a snapshot's visits are logged, if not $INTENTLY_VISITS or the default.",
)


@click.command()
@argument("target")
@bounded(
    "--wait",
    metavar="SECONDS",
    type=click.FloatRange(0, 1e7),
    default=600,
    show_default=True,
    help="How long to wait while another process writes the index.",
)
@index_option
def snapshot(target: str, wait: float, path: str | None) -> None:
    """Copy the index to a new folder, for read-only servers or as a backup.

    Searches and clicks go on meanwhile.
    """
    with opened(path, create=False) as index:
        folder = index.snapshot(target, wait=wait)
    say(f"Took a snapshot. To serve it: intently serve --read-only --index {folder}")


@click.command()
@argument("snapshot")
@index_option
def restore(snapshot: str, path: str | None) -> None:
    """Make a snapshot into an index that can be changed. The index's folder must be new."""
    from intently.index import Index

    with working(), Index.restore(snapshot, path, progress=progress_line.show) as index:
        say(f"Restored the index in {index.path}.")
