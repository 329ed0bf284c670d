"""Re-ranking methods, one to a file."""

from intently.core.errors import QueryError
from intently.ranking import auto, classic, cosine, rocchio, text
from intently.ranking.method import Method

METHODS = {
    method.name: method
    for method in (
        auto.METHOD,
        text.METHOD,
        text.WITH_SYNONYMS,
        cosine.METHOD,
        classic.METHOD,
        rocchio.METHOD,
    )
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise QueryError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    return METHODS[name]
