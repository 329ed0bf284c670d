"""The one shape of a re-ranker."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from intently.core.errors import QueryError
from intently.core.pool import Pool, Ranking
from intently.core.query import Query, Stage


class Need(Enum):
    """What a method cannot do without. The value says so to the user."""

    WORDS = "words to search for"
    EXAMPLE = "an example picture (like)"
    WORDS_OR_EXAMPLE = "words or an example picture (like)"

    def is_met(self, query: Query) -> bool:
        by_words = self is not Need.EXAMPLE and bool(query.words)
        return by_words or (self is not Need.WORDS and bool(query.like))


def usual_stage(query: Query) -> Stage:
    """Words choose the pool if there are any, and examples if not."""
    return Stage.HYBRID if query.words else Stage.EXAMPLES if query.like else Stage.EVERYTHING


@dataclass(frozen=True, slots=True)
class Method:
    """`rank` is given a query that meets the `needs`, and a pool in which some candidate has a picture."""

    name: str
    summary: str
    rank: Callable[[Query, Pool], Ranking]
    needs: tuple[Need, ...] = ()
    stage: Callable[[Query], Stage] = usual_stage

    def check(self, query: Query) -> None:
        if missing := [need.value for need in self.needs if not need.is_met(query)]:
            raise QueryError(f"the method {self.name} needs {' and '.join(missing)}")

    def __call__(self, query: Query, pool: Pool) -> Ranking:
        self.check(query)
        return self.rank(query, pool) if pool.has_picture.any() else pool.prior
