"""The commands that keep the model."""

from pathlib import Path

import click
from click import option

from intently.cli.options import working
from intently.cli.terminal import progress_line, say
from intently.encoding.recipes import DEFAULT_MODEL, RECIPES


@click.group()
def model() -> None:
    """Get the model before it is needed, as for working offline."""


@model.command()
@option("--to", "folder", metavar="FOLDER", type=Path, help="Copy it here, for a machine with no network.")
@option("--model", "name", metavar="NAME", default=DEFAULT_MODEL, help="Another checkpoint's name or folder.")
@option("--recipe", metavar="NAME", help=f"Build this one of {', '.join(RECIPES)}. The default is auto.")
def fetch(folder: Path | None, name: str, recipe: str | None) -> None:
    """Download and build the model now, so that no later command needs the network for it.

    With --to, it is downloaded and copied, but not built. Take that folder to the other machine, and name
    it there with --model.
    """
    from intently.encoding.fetching import copy_checkpoint, make_ready
    from intently.encoding.siglip import model_name

    if folder and recipe:
        raise click.UsageError("the folder serves every recipe; give --recipe where it is used")
    with working():
        if folder:
            copy_checkpoint(model_name(name), folder.expanduser(), progress_line.show)
            say(f"Copied {name} to {folder}. Use it with: intently add SOURCE --model FOLDER")
        else:
            make_ready(model_name(name), recipe, progress_line.show)
            say(f"{name} is ready, and needs no network.")
