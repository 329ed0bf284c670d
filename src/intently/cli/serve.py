"""The command that serves the page and the API."""

import os
import sys
import threading
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import click
from click import argument, option

from intently.cli.options import (
    adding_options,
    bounded,
    flag,
    index_option,
    listed,
    model_options,
    repeatable,
)
from intently.cli.output import tell_report
from intently.cli.snapshots import visits_option
from intently.cli.starting import hurrying
from intently.cli.terminal import progress_line, say
from intently.core.errors import IntentlyError
from intently.core.reports import AddReport

if TYPE_CHECKING:
    from intently.sources.network.engine import Engine


@click.command()
@argument("sources", metavar="[SOURCE]...", nargs=-1)
@bounded(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    help="By default 8420, or else the next that is free.",
)
@option("--host", metavar="ADDRESS", default="127.0.0.1", help="Listen here, such as on 0.0.0.0 for all.")
@repeatable("--url", "urls", metavar="URL", help="The address by which people reach it, as through a proxy.")
@option(
    "--token",
    metavar="TOKEN",
    envvar="INTENTLY_TOKEN",
    help="The owner's token, if not $INTENTLY_TOKEN or a new one.",
)
@flag("--public", help="Let anyone search, and see previews and public columns.")
@repeatable("--count-by", metavar="COLUMNS", help="Offer these columns as filters, with counts.")
@bounded(
    "--refresh",
    metavar="MINUTES",
    type=click.FloatRange(0, 1e5),
    default=10,
    show_default=True,
    help="How often to look for changes on disks. 0 is never.",
)
@option(
    "--upstream", metavar="URL", help="Search another engine's results: a SearXNG, or a URL with {query}."
)
@flag("--regions", help="After indexing, prepare every picture for searches by a box.")
@flag("--read-only", help="Serve a snapshot, and refuse any other index.")
@visits_option
@flag("--no-log", help="Keep this server's searches and clicks out of the click log.")
@flag("--no-open", help="Do not open a browser.")
@adding_options
@index_option
@model_options
def serve(
    sources: tuple[str, ...],
    port: int | None,
    host: str,
    urls: tuple[str, ...],
    token: str | None,
    public: bool,
    allowed_hosts: tuple[str, ...],
    count_by: tuple[str, ...],
    refresh: float,
    upstream: str | None,
    regions: bool,
    read_only: bool,
    visits: str | None,
    no_log: bool,
    no_open: bool,
    options: dict[str, Any],
    path: str | None,
    model: str | None,
    recipe: str | None,
) -> None:
    """Serve the search page and the HTTP API, and index these sources meanwhile.

    It takes the sources and options of add, or none for those that the index has.
    """
    started = click.get_current_context().with_resource(ExitStack())
    started.enter_context(hurrying())
    from intently.index import Index
    from intently.server.access import Access
    from intently.server.running import address_of, listening, owners_link, server_for
    from intently.server.worker import Job, Workplace
    from intently.sources.plan import checked_locations
    from intently.store.folder import chosen_folder, index_folder, is_sealed

    locations = tuple(checked_locations(sources))
    if upstream and locations:
        raise IntentlyError("serve either sources or --upstream, each on a port of its own")
    if not locations and any(
        value.said() if name == "columns" else value is not None for name, value in options.items()
    ):
        raise IntentlyError(
            "options such as --private are remembered for each source; name the one that they are for"
        )
    if is_sealed(folder := chosen_folder(path)):
        if locations or upstream or regions:
            raise IntentlyError(
                f"{folder} is a read-only snapshot, so it takes no sources, --upstream or --regions"
            )
    elif read_only:
        raise IntentlyError(f"there is no snapshot in {folder}; take one with: intently snapshot TARGET")
    engine = _engine(upstream) if upstream else None
    access = Access(host, urls, token, public)
    with listening(host, port) as listener:
        folder = index_folder(folder, create=True)
        if engine:  # its pictures must not get among the owner's own
            Index(folder).close()
            folder = index_folder(folder / "upstream", create=True)
        place = Workplace(folder, model, recipe, allowed_hosts, visits)
        index = place.open_to_serve()
        from intently.server.service import Service, Settings  # while the model loads

        settings = Settings(
            place,
            access,
            Job(locations, options | {"allowed_hosts": allowed_hosts}) if locations else None,
            60 * refresh,
            engine,
            listed(count_by) or (),
            progress_line.show,
            _tell,
            logs=not no_log,
            regions=regions,
        )
        if locations:  # their tables may be read at once, which makes much garbage
            started.close()
        service = Service(settings, index)
        server, address = server_for(service), address_of(listener, access)
        link = owners_link(address, access)
        # A token that was given is known already, and would only end up in a log.
        print(f"Serving on {address if token else link}", flush=True)
        if sys.stderr.isatty():
            say("Ctrl-C stops it." + " That link is the owner's: it shows paths and originals." * (not token))
        if service.index.is_read_only and service.logs:
            own = service.index.log.path.parent
            say(f"This is a read-only snapshot. To pass its visits to the main index: intently learn {own}")
        if public:
            say(f"Anyone who reaches {address} can search, and see previews and public columns.")
        if not no_open and _has_screen():
            import webbrowser

            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        started.close()
        with suppress(KeyboardInterrupt):
            server.run([listener])
    progress_line.clear()


def _engine(url: str) -> "Engine":
    from intently.sources.network.engine import Engine

    return Engine(url)


def _tell(outcome: AddReport | IntentlyError) -> None:
    if isinstance(outcome, AddReport):
        tell_report(outcome)
    else:
        say(f"error: {outcome}")


def _has_screen() -> bool:
    """Without one, Python would start a text browser, which takes the terminal over."""
    return sys.platform in ("darwin", "win32") or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )
