"""What the commands share: options, and opening the index."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import option

from intently.cli.terminal import progress_line, say
from intently.encoding.recipes import RECIPES

if TYPE_CHECKING:
    from intently.index import Index

flag = partial(option, is_flag=True)
repeatable = partial(option, multiple=True)
json_flag = flag("--json", "as_json", help="Print JSON.")
index_option = option(
    "--index", "path", metavar="DIR", help="The index, if not $INTENTLY_INDEX or the default."
)


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    choices = f"From fastest to most exact: {', '.join(RECIPES)}."
    recipe = option("--recipe", metavar="NAME", help=choices)
    model = option("--model", metavar="NAME", help="A SigLIP checkpoint's name or folder, for a new index.")
    return model(recipe(command))


@contextmanager
def opened(path: str | None, **settings: Any) -> Iterator["Index"]:
    from intently.index import Index

    try:
        with Index(path, progress=progress_line.show, **settings) as index:
            yield index
    except KeyboardInterrupt:
        say("Stopped. The work so far is kept, and the same command goes on from there.")
        sys.exit(130)
    finally:
        progress_line.clear()


def inside(sources: tuple[str, ...]) -> list[str]:
    """The filters that keep a command within these sources."""
    return [f"in={Path(os.path.expanduser(source)).absolute()}" for source in sources]
