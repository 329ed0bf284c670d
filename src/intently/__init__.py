"""Intently: image search that works out what the searcher means."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from intently.core.version import VERSION

if TYPE_CHECKING:
    from intently.core.attributes import Classified
    from intently.core.checks import CheckReport, Problem
    from intently.core.columns import Columns
    from intently.core.concepts import ConceptSummary, LabelReport, Link
    from intently.core.errors import IntentlyError
    from intently.core.insights import Insights
    from intently.core.reports import (
        AddReport,
        ExportReport,
        LearnReport,
        LogStatus,
        Progress,
        ReembedReport,
        Status,
    )
    from intently.core.results import Count, Details, Hit, Label, Place, Ranked, Results, Sense, Why
    from intently.core.trained import TrainReport
    from intently.index import Index
    from intently.shortcuts import rerank, senses

__version__ = VERSION
__all__ = [
    "AddReport",
    "CheckReport",
    "Classified",
    "Columns",
    "ConceptSummary",
    "Count",
    "Details",
    "ExportReport",
    "Hit",
    "Index",
    "Insights",
    "IntentlyError",
    "Label",
    "LabelReport",
    "LearnReport",
    "Link",
    "LogStatus",
    "Place",
    "Problem",
    "Progress",
    "Ranked",
    "ReembedReport",
    "Results",
    "Sense",
    "Status",
    "TrainReport",
    "Why",
    "rerank",
    "senses",
]

# Names load on first use, so that `intently --help` and the decoder processes do not pay for NumPy.
_HOMES = (
    "core.errors",
    "core.columns",
    "core.reports",
    "core.results",
    "core.insights",
    "core.attributes",
    "core.concepts",
    "core.trained",
    "core.checks",
    "shortcuts",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        return next(
            getattr(module, name)
            for home in _HOMES
            if hasattr(module := import_module(f"intently.{home}"), name)
        )
    raise AttributeError(f"module 'intently' has no attribute {name!r}")
