"""Taking turns between processes. The system frees a lock when its holder dies, so none is ever stale."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from intently.core.errors import BusyError


@contextmanager
def turn(lock: Path, patience: float, busy: str) -> Iterator[None]:
    """Wait up to `patience` seconds for a lock, or else say `busy` and who holds it."""
    from filelock import FileLock, Timeout

    note = lock.with_suffix(".holder")  # apart, since Windows lets nobody read a file that is locked
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(lock, patience))
        except Timeout as error:
            raise BusyError(f"{busy}{_holder(note)}; try again later") from error
        held.callback(note.unlink, missing_ok=True)
        with suppress(OSError):  # a full disk must not keep anybody from making room
            note.write_text(
                f"process {os.getpid()}, {_command()}, since {time.strftime('%Y-%m-%d %H:%M:%S')}"
            )
        yield


def _holder(note: Path) -> str:
    with suppress(OSError):
        if said := note.read_text(errors="replace"):
            return f" ({said})"
    return ""


def _command() -> str:
    """The program and its first word. Other arguments may be secrets."""
    program = Path(sys.argv[0] if sys.argv else "")
    name = program.parent.name if program.stem == "__main__" else program.name
    words = [name if name[:1].isalnum() else "python", *filter(str.isalpha, sys.argv[1:2])]
    return " ".join(words).encode("ascii", "replace").decode()
