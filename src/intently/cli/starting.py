"""Starting quickly."""

import gc
from collections import UserDict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any


class Commands(UserDict[str, Any]):
    """By name, a command, or the module from which it is loaded when it is asked for."""

    def __getitem__(self, name: str) -> Any:
        found = self.data[name]
        return getattr(import_module(f"intently.cli.{found}"), name) if isinstance(found, str) else found


@contextmanager
def hurrying() -> Iterator[None]:
    """Collect no garbage. What is loaded at the start is there to stay, and is slow to look through."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
