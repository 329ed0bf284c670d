"""Re-ranking methods, one to a file."""

from intently.core.errors import QueryError
from intently.ranking import auto, classic, cosine, rocchio, text
from intently.ranking.method import Method

METHODS: dict[str, Method] = {
    module.METHOD.name: module.METHOD for module in (auto, text, cosine, classic, rocchio)
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise QueryError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    return METHODS[name]
