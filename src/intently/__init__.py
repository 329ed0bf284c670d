"""Intently: image search that works out what the searcher means."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from intently.core.columns import Columns
    from intently.core.errors import IntentlyError
    from intently.core.reports import AddReport, ExportReport, Progress, Status
    from intently.core.results import Hit, Label, Place, Results, Sense, Why
    from intently.index import Index

__version__ = "0.1.0"
__all__ = [
    "AddReport",
    "Columns",
    "ExportReport",
    "Hit",
    "Index",
    "IntentlyError",
    "Label",
    "Place",
    "Progress",
    "Results",
    "Sense",
    "Status",
    "Why",
]

# Names load on first use, so that `intently --help` and the decoder processes do not pay for NumPy.
_HOMES = ("core.errors", "core.columns", "core.reports", "core.results", "index")


def __getattr__(name: str) -> Any:
    if name in __all__:
        modules = (import_module(f"intently.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module 'intently' has no attribute {name!r}")
