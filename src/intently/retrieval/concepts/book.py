"""An index's concepts as they are now. Each use looks for changes, which any process may have made."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from intently.core.arrays import Floats, sigmoid
from intently.core.concepts import key_of
from intently.core.errors import NotFoundError, QueryError
from intently.core.limits import MAX_CONCEPTS
from intently.core.memo import Recent
from intently.core.results import Label
from intently.retrieval.concepts.learned import Learned, learned
from intently.retrieval.concepts.starters import STARTERS
from intently.retrieval.corpora.by_concept import ByConcept
from intently.retrieval.corpora.filters import CONCEPT, Condition, prefixed
from intently.retrieval.corpora.snapshot import Snapshot
from intently.sources.tables.table import plain_name
from intently.store.activity import concepts as stored
from intently.store.activity.concepts import Answer, Entry
from intently.store.activity.dispensable import Dispensable
from intently.store.model import Model

_MOST_NAMED = 50


class _Contents(NamedTuple):
    entries: dict[str, Entry]
    owned: list[Entry]  # those that the owner has added or taught


class Book:
    """Serves one snapshot."""

    def __init__(self, snapshot: Snapshot, model: Model) -> None:
        self.snapshot, self.activity, self._model = snapshot, Dispensable(snapshot.store.activity), model
        self._contents = Recent[int, _Contents](1)
        self._learned = Recent[str, tuple[Entry, Learned]](2 * MAX_CONCEPTS)

    def entries(self) -> dict[str, Entry]:
        """By key, with the owner's before the starters."""
        return self._now().entries

    def owned(self) -> list[Entry]:
        return self._now().owned

    def entry(self, name: str) -> Entry:
        entries = self.entries()
        if found := entries.get(key_of(name)):
            return found
        known = ", ".join([each.name for each in entries.values()][:_MOST_NAMED])
        raise NotFoundError(f"there is no concept {name!r}" + f"; choose from {known}" * bool(known))

    def named(self, name: str, is_manual: bool = True) -> Learned:
        entry = self.entry(name)

        def learn() -> tuple[Entry, Learned]:
            return entry, learned(entry, self.given(entry), self.snapshot, self._model)

        while (kept := self._learned.get(entry.key, learn))[0] != entry:
            self._learned.forget(entry.key)
        return replace(kept[1], is_manual=is_manual)

    def answers(self, entry: Entry) -> list[Answer]:
        return stored.answers(self.activity.reader, entry.key) if entry.version else []

    def given(self, entry: Entry) -> dict[int, bool | None]:
        """By picture, its latest answer under any of its ids. Those that do not show are left out."""
        answers = self.answers(entry)
        pictures = self.pictures_with([id for id, _ in answers])
        return {pictures[id]: answer for id, answer in answers if id in pictures}

    def pictures_with(self, ids: list[str]) -> dict[str, int]:
        """By id or former id."""
        snapshot, by_id = self.snapshot, self.snapshot.places_with_ids(ids)
        places = {id: by_id.get(id) or snapshot.places_showing(id) for id in ids}
        found = {id: int(snapshot.revision.places["picture"][at[0]]) for id, at in places.items() if at}
        return {id: picture for id, picture in found.items() if picture}

    def labels(self, vectors: Floats) -> list[tuple[Label, ...]]:
        """For each picture, the owner's concepts that it likely shows."""
        found: list[list[Label]] = [[] for _ in vectors]
        for entry in self.owned():
            chances = sigmoid(self.named(entry.key).log_odds(vectors)) * vectors.any(axis=1)
            for own, chance in zip(found, chances.tolist(), strict=True):
                own += [Label(entry.name, round(chance, 3), CONCEPT)] * (chance >= 0.5)
        return [tuple(sorted(own, key=lambda label: -label.strength)) for own in found]

    def is_meant_by(self, name: str) -> bool:
        """Whether a filter's name means concepts. A column of that name keeps it, unless a prefix says so."""
        prefix, rest = prefixed(name)
        return plain_name(rest) == CONCEPT and (
            prefix == "picture" or not (prefix or self.snapshot.has_column(CONCEPT))
        )

    def resolved(self, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        """The same filters, with a classifier in each that names a concept."""
        return tuple(self._filter(each) if self.is_meant_by(each.name) else each for each in conditions)

    def _filter(self, condition: Condition) -> ByConcept:
        if condition.comparison not in ("=", "!="):
            raise QueryError(f"{CONCEPT} takes = or !=, not {condition.comparison}")
        try:
            concept = self.named(condition.value)
        except NotFoundError as error:
            raise QueryError(str(error)) from error
        return ByConcept(f"picture.{CONCEPT}", condition.comparison, concept.entry.key, concept)

    def _now(self) -> _Contents:
        def read() -> _Contents:
            own = stored.entries(self.activity.reader) if edition else {}
            owned = [each for each in own.values() if each]
            starters = {key: each for key, each in STARTERS.items() if key not in own}
            return _Contents({each.key: each for each in owned} | starters, owned)

        return self._contents.get(edition := stored.edition(self.activity), read)
