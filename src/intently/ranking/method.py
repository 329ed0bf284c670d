"""The shapes of a re-ranker and of a grouper."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import partial
from typing import Any, Generic, Self, TypeVar

from intently.core.arrays import Ints
from intently.core.errors import QueryError
from intently.core.pool import Pool, Ranking
from intently.core.query import Query, Stage

Outcome = TypeVar("Outcome")


class Need(Enum):
    """What a method cannot do without. The value says so to the user."""

    WORDS = "words to search for"
    EXAMPLE = "an example picture (like)"
    WORDS_OR_EXAMPLE = "words or an example picture (like)"
    SELECTION = "an example picture (like) or a sense"
    CLICKS = "clicks on these words in the log"
    BOX = "a box on an example picture"
    COMPARISON = 'an attribute to compare by, such as "more formal"'
    ATTRIBUTE = 'attributes that are to stand out, such as "shiny"'
    CONCEPT = "a concept"

    def is_met(self, query: Query) -> bool:
        met = {
            Need.WORDS: query.words,
            Need.EXAMPLE: query.like,
            Need.WORDS_OR_EXAMPLE: query.words or query.like,
            Need.SELECTION: query.like or query.ticked,
            Need.CLICKS: query.clicks,
            Need.BOX: query.region,
            Need.COMPARISON: any(each.comparison for each in query.statements),
            Need.ATTRIBUTE: any(not each.comparison for each in query.statements),
            Need.CONCEPT: query.concept,
        }
        return bool(met[self])


@dataclass(frozen=True, slots=True)
class Option:
    """A setting that follows a method's name, as in mmr:balance=0.8."""

    expects: str
    read: Callable[[str], Any]
    allows: Callable[[Any], bool]
    applies: Callable[[Any, Any], Any] | None = None  # changes the method, if it is not for `run` to take

    @classmethod
    def among(cls, *choices: str, applies: Callable[[Any, Any], Any] | None = None) -> "Option":
        return cls(f"one of {', '.join(choices)}", str.lower, choices.__contains__, applies)


def usual_stage(query: Query) -> Stage:
    """Words choose the pool if there are any, and examples if not."""
    return Stage.HYBRID if query.words else Stage.EXAMPLES if query.like else Stage.LISTING


@dataclass(frozen=True)
class Named(Generic[Outcome]):
    name: str
    summary: str
    run: Callable[..., Outcome]
    needs: tuple[Need, ...] = ()
    stage: Callable[[Query], Stage] = usual_stage
    options: Mapping[str, Option] = field(default_factory=dict)
    heeds: tuple[Need, ...] = ()  # attributes or a concept, if it uses them without needing them
    settings: Mapping[str, Any] = field(default_factory=dict)  # the options that were given

    def check(self, query: Query) -> None:
        """Whether the caller has given enough. This can come before the clicks are looked up."""
        self._require([need for need in self.needs if need is not Need.CLICKS], query)

    def _require(self, needs: Iterable[Need], query: Query) -> None:
        chosen = [
            Need.COMPARISON,
            Need.ATTRIBUTE,
            *[Need.CONCEPT] * bool(query.concept and query.concept.is_manual),
        ]
        for need in chosen:
            if need.is_met(query) and need not in self.needs + self.heeds:
                raise QueryError(f"the method {self.name} makes no use of {need.value}")
        if missing := [need.value for need in needs if not need.is_met(query)]:
            raise QueryError(f"the method {self.name} needs {' and '.join(missing)}")

    def with_setting(self, setting: str) -> Self:
        name, _, text = (part.strip() for part in setting.partition("="))
        options = self._all_options()
        if name not in options:
            known = f"only {', '.join(options)}" if options else "none"
            raise QueryError(f"the method {self.name} has no option {name!r}; it has {known}")
        if name in self.settings:
            raise QueryError(f"the option {name} is given twice")
        option = options[name]
        try:
            if not option.allows(value := option.read(text)):
                raise ValueError(text)
        except ValueError as error:
            raise QueryError(f"the option {name} takes {option.expects}, not {text!r}") from error
        changed = replace(self, name=f"{self.name}:{name}={value}", settings={**self.settings, name: value})
        if option.applies:
            applied: Self = option.applies(changed, value)
            return applied
        return replace(changed, run=partial(self.run, **{name: value}))

    def _all_options(self) -> Mapping[str, Option]:
        return self.options


Shape = TypeVar("Shape", bound=Named[Any])


class Method(Named[Ranking]):
    """`run` is given a query that meets the `needs`, and a pool in which some candidate has a picture."""

    def __call__(self, query: Query, pool: Pool) -> Ranking:
        self._require(self.needs, query)
        return self.run(query, pool) if pool.has_picture.any() else pool.prior

    def _all_options(self) -> Mapping[str, Option]:
        """Clicks are not looked up for a pool of text alone."""
        return self.options if Need.CLICKS in self.needs else {**self.options, **POOL}


class Grouper(Named[list[Ints]]):
    """`run` is also given the matches that have a picture, best first, and shares them out among groups."""

    def __call__(self, query: Query, pool: Pool) -> list[Ints]:
        self._require(self.needs, query)
        matches = pool.collection.matches()
        is_read = pool.collection.has_picture(matches)
        groups = self.run(query, pool, matches[is_read]) if is_read.any() else []
        return groups if is_read.all() else [*groups, matches[~is_read]]


def worded(pool: Pool) -> Pool:
    """Of a pool that text chose, those that have some of the words. The rest only fill it up."""
    return Pool(pool.collection, pool.candidates[pool.prior.scores > 0])


def _from_text(method: Named[Ranking], choice: str) -> Named[Ranking]:
    def run(query: Query, pool: Pool, **options: Any) -> Ranking:
        found = pool.once(worded)
        if not found.has_picture.any():
            return replace(pool.prior, notes=("no picture's text has these words",))
        ranking = method.run(query, found, **options)
        return replace(ranking, pool=ranking.pool or found)

    needs = tuple(dict.fromkeys([Need.WORDS, *method.needs]))
    return replace(method, run=run, needs=needs, stage=lambda _: Stage.TEXT) if choice == "text" else method


def _untrained(method: Named[Ranking], choice: str) -> Named[Ranking]:
    def run(query: Query, pool: Pool, **options: Any) -> Ranking:
        return method.run(replace(query, trained=None), pool, **options)

    return replace(method, run=run) if choice == "no" else method


POOL = {"pool": Option.among("usual", "text", applies=_from_text)}
TRAINED = {"trained": Option.among("yes", "no", applies=_untrained)}
