"""The command line: a thin shell over `Index`. Results go to stdout, and everything else to stderr."""

import io
import os
import re
import sys
from importlib import import_module

from intently.cli.commands import app
from intently.cli.terminal import say
from intently.core.errors import IntentlyError

_EXCLUSION = re.compile(r"-(?!-|[0hn]$|n\d+$).+", re.DOTALL)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    # A space keeps -word from being read as options.
    if {"search", "senses", "questions", "export"} & set(arguments[:3]):
        arguments = [f" {argument}" if _EXCLUSION.fullmatch(argument) else argument for argument in arguments]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # its retries would bury our one-line error
    if "_INTENTLY_COMPLETE" in os.environ:
        import_module("intently.cli.completion")  # it takes the place of Click's own
    try:
        app(arguments, prog_name="intently")
    except IntentlyError as error:
        say(f"error: {error}")
        sys.exit(1)
