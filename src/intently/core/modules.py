"""Finding what a package's files define, so that adding a file is enough."""

from importlib import import_module
from pkgutil import walk_packages
from typing import TypeVar

Shape = TypeVar("Shape")


def defined_in(package: str, shape: type[Shape]) -> list[Shape]:
    """All of this shape at the top of the files under a package, alone or in a tuple."""
    return [
        each
        for file in walk_packages(import_module(package).__path__, f"{package}.")
        for value in vars(import_module(file.name)).values()
        for each in (value if isinstance(value, tuple) else [value])
        if isinstance(each, shape)
    ]
