"""Child processes that run one of our modules, and talk in pickles over their standard streams.

Unlike `multiprocessing`, they never import the caller's script again, so they work from a notebook or a
script without a `__main__` guard.
"""

import os
import subprocess
import sys
from contextlib import suppress
from typing import BinaryIO


def command_for(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", module]


def start_child(command: list[str], quiet: bool = False) -> "subprocess.Popen[bytes]":
    """In a group of its own, so that Ctrl-C reaches only the parent. It should end when its input does."""
    child = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
    )
    if sys.platform == "linux":
        import fcntl

        for pipe in filter(None, (child.stdin, child.stdout)):
            with suppress(PermissionError):  # a user's pipes have a quota, and a small one is only slower
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
    return child


def line_to_parent() -> BinaryIO:
    """Take standard output over, so that nothing printed gets among the replies."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return replies
