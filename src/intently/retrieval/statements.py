"""Reading statements about attributes."""

from collections.abc import Callable, Sequence

from intently.core.attributes import Statement
from intently.core.query import Example
from intently.retrieval.examples import Given

Said = str | tuple[str, Given]  # such as "more formal", which is then said of the last like


def statements_of(
    said: Said | Sequence[Said], like: Sequence[Example], read: Callable[[Given], Example]
) -> tuple[Statement, ...]:
    if said:
        raise NotImplementedError
    return ()
