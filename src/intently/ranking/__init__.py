"""Methods that re-rank a pool or group its matches, one to a file."""

from collections.abc import Mapping
from functools import reduce
from typing import TypeVar

from intently.core.errors import QueryError
from intently.ranking import (
    agglomerative,
    auto,
    classic,
    click_debias,
    click_feedback,
    co_click,
    cosine,
    gp_clicks,
    intent_search,
    intent_weights,
    kmeans,
    mmr,
    multi_select,
    rcfst,
    rocchio,
    search_goals,
    senses,
    signatures,
    text,
)
from intently.ranking.method import Grouper, Method

Shape = TypeVar("Shape", Method, Grouper)

METHODS = {
    method.name: method
    for method in (
        auto.METHOD,
        text.METHOD,
        text.WITH_SYNONYMS,
        cosine.METHOD,
        classic.METHOD,
        rocchio.METHOD,
        *signatures.METHODS,
        intent_weights.METHOD,
        intent_search.METHOD,
        multi_select.METHOD,
        mmr.METHOD,
        click_debias.METHOD,
        rcfst.METHOD,
        gp_clicks.METHOD,
        co_click.METHOD,
        click_feedback.METHOD,
    )
}
GROUPERS = {
    grouper.name: grouper
    for grouper in (senses.GROUPER, kmeans.GROUPER, agglomerative.GROUPER, search_goals.GROUPER)
}


def method_named(name: str) -> Method:
    """A name may be followed by options, as in mmr:balance=0.8."""
    return _named(METHODS, name, "method")


def grouper_named(name: str) -> Grouper:
    return _named(GROUPERS, name, "method of grouping")


def _named(known: Mapping[str, Shape], text: str, kind: str) -> Shape:
    name, *settings = str(text).split(":")
    if name not in known:
        raise QueryError(f"there is no {kind} {name!r}; choose from {', '.join(known)}")
    return reduce(type(known[name]).with_setting, settings, known[name])
